// SPDX-License-Identifier: MIT
// Makes an .anep file of the input's parts, with the right checksums, and reads it.
#include "compiler/program/bytes.hpp"
#include "compiler/support/arithmetic.hpp"
#include "tests/fuzz/anep_parts.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/fuzz/program_use.hpp"

#include <xxhash.h>

namespace ane::fuzz {
namespace {

// The layout is that of Documentation/formats.md.
constexpr int64_t page = 16384;
constexpr uint64_t magic = 0x1a0a0d50454e4189;
constexpr size_t checksum_offset = 8;
constexpr size_t checked_offset = 16;

struct Header {
    uint64_t magic, checksum;
    uint32_t version, architecture;
    uint64_t file_bytes, section_count;
};

struct Section {
    uint64_t kind, offset, bytes, checksum;
};

/// Zeroes the buffer at one stroke, where a vector's loop would be checked byte by byte.
std::string sealed(const AnepParts& parts) {
    size_t file_bytes = page;
    for (size_t i = Manifest; i <= Weights; ++i)
        file_bytes += align_up(std::ssize(parts[i]), page);
    std::string file(file_bytes, '\0');
    const auto bytes = std::as_writable_bytes(std::span(file));

    program::store(bytes, 0, Header{magic, 0, 2, 13, file_bytes, Weights + 1});
    for (size_t i = Manifest, offset = page; i <= Weights; ++i) {
        const size_t padded = align_up(std::ssize(parts[i]), page);
        std::ranges::copy(parts[i], reinterpret_cast<uint8_t*>(file.data() + offset));
        program::store(
            bytes, sizeof(Header) + i * sizeof(Section),
            Section{i + 1, offset, parts[i].size(), XXH3_64bits(file.data() + offset, padded)});
        offset += padded;
    }
    for (size_t i = 0; i < std::min<size_t>(parts[Damage].size(), page); ++i)
        bytes[i] ^= std::byte{parts[Damage][i]};
    const uint64_t checksum = XXH3_64bits(&file[checked_offset], page - checked_offset);
    program::store(bytes, checksum_offset,
                   checksum ^ program::load<uint64_t>(bytes, checksum_offset, "the checksum"));
    return file;
}

} // namespace

bool accepts(Bytes input) {
    using enum program::Purpose;
    constexpr std::array purposes = {Run, Stream, Run, Describe};
    const std::string file =
        sealed(split_parts({reinterpret_cast<const uint8_t*>(input.data()), input.size()}));
    read_and_use(std::as_bytes(std::span(file)), purposes[input.size() % purposes.size()]);
    return true;
}

} // namespace ane::fuzz
