// SPDX-License-Identifier: MIT
// Usage: validate-stream FIRST_TASK_BYTES TASK_COUNT < DESCRIPTORS
// Prints "BAR EXTENT WRITTEN" for each BAR in use, or the validator's refusal.
#include "tests/kernel/validation.hpp"

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
    if (argc != 3)
        return 2;
    ane::target::TaskStream stream = {.first_task_bytes = uint32_t(std::stoul(argv[1])),
                                      .task_count = uint32_t(std::stoul(argv[2]))};
    for (int byte = std::getchar(); byte != EOF; byte = std::getchar())
        stream.bytes.push_back(static_cast<std::byte>(byte));

    const Validation result(stream);
    if (result.error) {
        std::puts(result.why.text);
        return 1;
    }
    for (uint32_t bar = 0; bar < ANE_BAR_COUNT; ++bar)
        if (result.program.used_bars >> bar & 1)
            std::printf("%u %u %u\n", bar, result.program.extent[bar],
                        result.program.written_bars >> bar & 1);
}
