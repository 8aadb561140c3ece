// SPDX-License-Identifier: MIT
// The input is an .npy file. An array that is read must survive being written and read again.
#include "tools/cli/npy.hpp"

#include "compiler/support/error.hpp"
#include "tests/fuzz/harness.hpp"

bool ane::fuzz::accepts(Bytes input) {
    if (!cli::is_npy(input))
        return false;
    const Array array = cli::read_npy(input);
    ensure(array.bytes.size() <= input.size(), "an array is no larger than its file");
    try {
        const Array again = cli::read_npy(cli::write_npy(array));
        ensure(again.type == array.type && again.shape == array.shape && again.bytes == array.bytes,
               "an array is read as it was written");
    } catch (const InputError& refusal) {
        throw std::logic_error(fmt::format("our own file is refused: {}", refusal.what()));
    }
    return true;
}
