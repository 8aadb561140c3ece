// SPDX-License-Identifier: MIT
#include "compiler/program/check.hpp"
#include "compiler/program/readers.hpp"
#include "compiler/support/file.hpp"

namespace ane::program {

std::optional<Format> identify(std::span<const std::byte> file) {
    if (is_anep(file))
        return Format::Anep;
    if (is_hwx(file))
        return Format::Hwx;
    // Last, as it has no magic number.
    if (is_anec(file))
        return Format::Anec;
    return std::nullopt;
}

Parsed read(std::span<const std::byte> file, Purpose purpose) {
    constexpr size_t most_gibibytes = 16;
    if (file.size() > most_gibibytes << 30)
        throw InputError("the file has {} bytes; the limit for a program is {} GiB", file.size(),
                         most_gibibytes);
    refuse_placeholder(file);
    const auto format = identify(file);
    if (!format)
        throw InputError("this is not an .anep, .anec or .hwx program, or its header is damaged; "
                         "make a program from an ONNX model with ane-compile");
    Parsed parsed = format == Format::Anep   ? read_anep(file, purpose)
                    : format == Format::Anec ? read_anec(file)
                                             : read_hwx(file);
    concerning("the program is malformed", [&] { check(parsed.program); });
    return parsed;
}

} // namespace ane::program
