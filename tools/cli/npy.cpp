// SPDX-License-Identifier: MIT
#include "tools/cli/npy.hpp"

#include "compiler/graph/tensor.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/file.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace ane::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t length_offset = 8;

struct Code {
    std::string_view text;
    ane_type type;
};

constexpr auto codes = std::to_array<Code>({{"f2", ANE_TYPE_FLOAT16},
                                            {"f4", ANE_TYPE_FLOAT32},
                                            {"f8", ANE_TYPE_FLOAT64},
                                            {"i1", ANE_TYPE_INT8},
                                            {"i2", ANE_TYPE_INT16},
                                            {"i4", ANE_TYPE_INT32},
                                            {"i8", ANE_TYPE_INT64},
                                            {"u1", ANE_TYPE_UINT8},
                                            {"u2", ANE_TYPE_UINT16},
                                            {"u4", ANE_TYPE_UINT32},
                                            {"u8", ANE_TYPE_UINT64},
                                            {"b1", ANE_TYPE_BOOL}});

struct Header {
    ane_type type = ANE_TYPE_FLOAT64;
    size_t width = sizeof(long double); ///< Of an element in the file.
    bool big_endian = false;
    bool column_major = false;
    Shape shape;
};

[[noreturn]] void refuse_header() {
    throw InputError("the .npy header is damaged; save the array again");
}

[[noreturn]] void refuse_truncated() {
    throw InputError("the .npy file is truncated; save or copy it again");
}

/// What follows `key` and its colon in the header's Python dictionary.
std::string_view after_key(std::string_view dictionary, std::string_view key) {
    const size_t colon = dictionary.find(':', dictionary.find(key));
    const size_t start =
        colon == std::string_view::npos ? colon : dictionary.find_first_not_of(' ', colon + 1);
    if (start == std::string_view::npos)
        refuse_header();
    return dictionary.substr(start);
}

Shape parse_shape(std::string_view text) {
    const size_t end = text.find(')');
    if (text.front() != '(' || end == std::string_view::npos)
        refuse_header();
    Shape shape;
    int64_t reach = 1; // As for any tensor, an empty axis counts as 1.
    for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < end;) {
        int64_t size = 0;
        const auto [next, error] = std::from_chars(&text[at], &text[end], size);
        if (error != std::errc() || size < 0)
            refuse_header();
        if (shape.size() == graph::max_rank)
            throw InputError("the array has too many axes; the limit is {}", graph::max_rank);
        if (size > graph::max_elements / reach)
            throw InputError("the array is too large; the limit is {} elements",
                             graph::max_elements);
        reach *= std::max<int64_t>(size, 1);
        shape.push_back(size);
        at = next - text.data();
    }
    return shape;
}

Header parse_header(std::string_view dictionary) {
    Header header;
    const std::string_view quoted = after_key(dictionary, "descr");
    const std::string_view description = quoted.substr(1, quoted.find(quoted.front(), 1) - 1);
    const std::string_view code =
        description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
    if (const auto* known = std::ranges::find(codes, code, &Code::text); known != codes.end()) {
        header.type = known->type;
        header.width = ane_type_size(known->type);
    } else if (code != fmt::format("f{}", sizeof(long double))) {
        throw InputError("the array's type is {}, not a float, integer or bool; convert it with "
                         "astype()",
                         quoted.front() == '[' ? "structured" : description.substr(0, 16));
    }
    header.big_endian = description.starts_with('>');
    const std::string_view order = after_key(dictionary, "fortran_order");
    header.column_major = order.starts_with("True");
    if (!header.column_major && !order.starts_with("False"))
        refuse_header();
    header.shape = parse_shape(after_key(dictionary, "shape"));
    return header;
}

/// Where element `index` of the row-major order lies in a column-major array.
size_t column_major_index(const Shape& shape, size_t index) {
    size_t position = 0;
    for (auto size = shape.rbegin(); size != shape.rend(); ++size) {
        position = position * *size + index % *size;
        index /= *size;
    }
    return position;
}

void copy_element(const Header& header, const std::byte* from, std::byte* to) {
    std::array<std::byte, sizeof(long double)> element = {};
    if (header.big_endian)
        std::reverse_copy(from, from + header.width, element.begin());
    else
        std::copy_n(from, header.width, element.begin());
    if (header.width <= sizeof(double)) {
        std::copy_n(element.begin(), header.width, to);
        return;
    }
    long double wide = 0;
    std::memcpy(&wide, element.data(), sizeof wide);
    const auto narrow = static_cast<double>(wide);
    std::memcpy(to, &narrow, sizeof narrow);
}

Array read_elements(const Header& header, std::span<const std::byte> data) {
    size_t bytes = header.width;
    for (const int64_t size : header.shape)
        bytes *= size;
    if (bytes > data.size())
        refuse_truncated();
    Array array = Array::zeros(header.type, header.shape);
    const size_t width = ane_type_size(header.type);
    if (!header.big_endian && !header.column_major && width == header.width) {
        std::ranges::copy(data.first(bytes), array.bytes.begin());
        return array;
    }
    for (size_t i = 0, count = array.count(); i < count; ++i) {
        const size_t position = header.column_major ? column_major_index(header.shape, i) : i;
        copy_element(header, &data[position * header.width], &array.bytes[i * width]);
    }
    return array;
}

} // namespace

bool is_npy(std::span<const std::byte> file) {
    return magic.starts_with(as_text(file).substr(0, magic.size()));
}

Array read_npy(std::span<const std::byte> file) {
    if (file.size() < length_offset + sizeof(uint32_t))
        refuse_truncated();
    const int version = std::to_integer<int>(file[magic.size()]);
    if (version < 1 || version > 3)
        throw InputError("the .npy format version is {}, not 1, 2 or 3; save it again", version);
    const size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    uint32_t length = 0;
    std::memcpy(&length, &file[length_offset], length_bytes);
    const auto rest = file.subspan(length_offset + length_bytes);
    if (length > rest.size())
        refuse_truncated();
    return read_elements(parse_header(as_text(rest.first(length))), rest.subspan(length));
}

std::vector<std::byte> write_npy(const Array& array) {
    constexpr int64_t preamble_bytes = length_offset + sizeof(uint16_t);
    constexpr int64_t data_alignment = 64;
    std::string sizes;
    for (const int64_t size : array.shape)
        sizes += fmt::format("{},", size);
    std::string dictionary =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({})}}",
                    ane_type_size(array.type) == 1 ? '|' : '<',
                    std::ranges::find(codes, array.type, &Code::type)->text, sizes);
    const int64_t length =
        align_up(preamble_bytes + std::ssize(dictionary) + 1, data_alignment) - preamble_bytes;
    dictionary.resize(length - 1, ' ');

    const std::string header = std::string(magic) + '\1' + '\0' + static_cast<char>(length % 256) +
                               static_cast<char>(length / 256) + dictionary + '\n';
    std::vector<std::byte> file(header.size() + array.bytes.size());
    std::ranges::copy(array.bytes,
                      std::ranges::copy(std::as_bytes(std::span(header)), file.begin()).out);
    return file;
}

} // namespace ane::cli
