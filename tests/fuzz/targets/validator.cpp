// SPDX-License-Identifier: MIT
// The input is the first task's size and the number of tasks, in 32 bits each, and then the
// descriptors. The compiler's decoder, which shares no logic with the validator, judges the result.
#include "compiler/program/bytes.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/kernel/validation.hpp"

#include <algorithm>

namespace ane::fuzz {
namespace {

std::vector<target::DecodedTask> decode_accepted(const target::TaskStream& stream) {
    try {
        return target::decode(stream);
    } catch (const InputError& refusal) {
        throw std::logic_error(fmt::format("the validator missed this: {}", refusal.what()));
    }
}

void check_image(const target::TaskStream& given, const Validation& result) {
    target::TaskStream image = given;
    std::memcpy(image.bytes.data(), result.image.data(), image.bytes.size());
    ensure(std::ranges::equal(decode_accepted(given), decode_accepted(image), {},
                              &target::DecodedTask::register_words,
                              &target::DecodedTask::register_words),
           "the validator changes no register");
    const Validation again(image);
    ensure(again.error == 0 && again.image == result.image &&
               again.program.used_bars == result.program.used_bars &&
               again.program.written_bars == result.program.written_bars &&
               std::ranges::equal(again.program.extent, result.program.extent),
           "what the engine is given validates as the original did");
}

} // namespace

bool accepts(Bytes input) {
    const auto counts = program::load<std::array<uint32_t, 2>>(input, 0, "the counts");
    const Bytes descriptors = input.subspan(sizeof counts);
    const target::TaskStream stream = {
        {descriptors.data(), descriptors.data() + descriptors.size()}, counts[0], counts[1]};
    const Validation result(stream);
    if (result.error)
        ensure(result.error < 0 && result.why.text[0] != '\0', "a refusal gives its cause");
    else
        check_image(stream, result);
    return result.error == 0;
}

} // namespace ane::fuzz
