// SPDX-License-Identifier: MIT
#include "tools/cli/picture.hpp"

#include "compiler/support/file.hpp"

#include <stb/stb_image.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <memory>

namespace ane::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view jpeg_magic = "\xff\xd8\xff";
constexpr std::string_view png_magic = "\x89PNG\r\n\x1a\n";
constexpr int64_t most_pixels = int64_t{1} << 28;
constexpr int64_t longest_side = int64_t{1} << 20;

[[noreturn]] void refuse_size(std::string_view size) {
    throw InputError("{}; the limit is {} pixels, and {} on a side; scale it down", size,
                     most_pixels, longest_side);
}

void check_size(std::string_view subject, int64_t width, int64_t height) {
    if (std::max(width, height) > longest_side || width * height > most_pixels)
        refuse_size(fmt::format("{} {}x{} pixels", subject, width, height));
}

/// Reading past the end gives nothing, so that damaged metadata is merely ignored.
std::string_view part(std::string_view text, size_t offset, size_t size = std::string_view::npos) {
    return text.substr(std::min(offset, text.size()), size);
}

size_t number(std::string_view bytes, bool big_endian = true) {
    size_t value = 0;
    for (size_t i = 0; i < bytes.size(); ++i)
        value = value * 256 + static_cast<uint8_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
    return value;
}

struct Metadata {
    std::string_view exif; ///< A TIFF structure.
    bool complete = false; ///< The file has its end marker. stb_image does not insist on one.
};

Metadata scan_jpeg(std::string_view file) {
    constexpr std::string_view exif_tag = "Exif\0\0"sv;
    Metadata metadata;
    for (size_t at = 2; at < file.size();) {
        const std::string_view marker = part(file, at, 2);
        if (marker == "\xff\xda") {
            metadata.complete = file.find("\xff\xd9", at) != std::string_view::npos;
            break;
        }
        if (!marker.starts_with('\xff') || marker == "\xff\xff") { // Fill between segments.
            ++at;
            continue;
        }
        const size_t length = number(part(file, at + 2, 2));
        const std::string_view contents = part(part(file, at + 2, length), 2);
        if (marker == "\xff\xe1" && contents.starts_with(exif_tag))
            metadata.exif = contents.substr(exif_tag.size());
        at += 2 + length;
    }
    return metadata;
}

Metadata scan_png(std::string_view file) {
    Metadata metadata;
    for (size_t at = png_magic.size(); at < file.size();) {
        const size_t length = number(part(file, at, 4));
        const std::string_view kind = part(file, at + 4, 4);
        if (kind == "eXIf")
            metadata.exif = part(file, at + 8, length);
        metadata.complete |= kind == "IEND";
        at += 12 + length;
    }
    return metadata;
}

/// EXIF's number for it, from 1 to 8.
size_t orientation(std::string_view tiff) {
    constexpr size_t orientation_tag = 0x112;
    constexpr size_t entry_bytes = 12;
    const auto field = [&](size_t offset, size_t size) {
        return number(part(tiff, offset, size), tiff.starts_with("MM"));
    };
    const size_t directory = field(4, 4);
    for (size_t i = 0; i < field(directory, 2); ++i) {
        const size_t entry = directory + 2 + i * entry_bytes;
        if (const size_t value = field(entry + 8, 2); field(entry, 2) == orientation_tag)
            return value >= 1 && value <= 8 ? value : 1;
    }
    return 1;
}

Picture upright(const uint8_t* stored, int64_t width, int64_t height, int64_t channels,
                size_t orientation) {
    const auto is_any = [orientation](auto... numbers) {
        return ((orientation == numbers) || ...);
    };
    const bool transposed = is_any(5U, 6U, 7U, 8U);
    const bool from_right = is_any(2U, 3U, 7U, 8U);
    const bool from_bottom = is_any(3U, 4U, 6U, 7U);
    Picture picture{transposed ? height : width, transposed ? width : height, channels};
    picture.values.resize(width * height * channels);
    uint8_t* out = picture.values.data();
    for (int64_t y = 0; y < picture.height; ++y) {
        for (int64_t x = 0; x < picture.width; ++x) {
            const auto [across, down] = transposed ? std::pair(y, x) : std::pair(x, y);
            const int64_t column = from_right ? width - 1 - across : across;
            const int64_t row = from_bottom ? height - 1 - down : down;
            out = std::copy_n(stored + (row * width + column) * channels, channels, out);
        }
    }
    return picture;
}

/// Catmull-Rom, which reaches 2 either way.
double cubic(double distance) {
    const double x = std::abs(distance);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/// The source pixels that make one new pixel.
struct Taps {
    int64_t first = 0;
    std::vector<float> weights;
};

/// Spreads `count` new pixels, `step` source pixels apart, about the middle of `size`.
std::vector<Taps> filter(int64_t size, int64_t count, double step) {
    const double width = std::max(step, 1.0);
    std::vector<Taps> all(count);
    for (int64_t i = 0; i < count; ++i) {
        const double centre =
            (static_cast<double>(size - 1) + static_cast<double>(2 * i + 1 - count) * step) / 2;
        const int64_t last = std::min<int64_t>(std::llround(centre + 2 * width), size - 1);
        Taps& taps = all[i];
        taps.first = std::max<int64_t>(std::llround(centre - 2 * width), 0);
        float sum = 0;
        for (int64_t at = taps.first; at <= last; ++at)
            sum += taps.weights.emplace_back(cubic((static_cast<double>(at) - centre) / width));
        for (float& weight : taps.weights)
            weight /= sum;
    }
    return all;
}

/// Filters the middle axis of `values`, whose shape is [lines, size, inner].
template <typename Value>
std::vector<float> resample(const std::vector<Value>& values, int64_t size, int64_t inner,
                            const std::vector<Taps>& filter) {
    const int64_t lines = std::ssize(values) / (size * inner);
    std::vector<float> result(lines * filter.size() * inner);
    float* out = result.data();
    for (int64_t line = 0; line < lines; ++line) {
        for (const Taps& taps : filter) {
            const Value* in = &values[(line * size + taps.first) * inner];
            for (const float weight : taps.weights)
                for (int64_t i = 0; i < inner; ++i)
                    out[i] += weight * static_cast<float>(*in++);
            out += inner;
        }
    }
    return result;
}

} // namespace

bool is_picture(std::span<const std::byte> file) {
    return as_text(file).starts_with(jpeg_magic) || as_text(file).starts_with(png_magic);
}

Picture decode_picture(std::span<const std::byte> file, int channels) {
    const std::string_view text = as_text(file);
    const Metadata metadata = text.starts_with(png_magic) ? scan_png(text) : scan_jpeg(text);
    if (!metadata.complete)
        throw InputError("the picture is truncated; save or copy it again");
    int width = 0;
    int height = 0;
    const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
    const auto size = static_cast<int>(std::min<size_t>(file.size(), INT_MAX));
    if (stbi_info_from_memory(bytes, size, &width, &height, nullptr))
        check_size("the picture has", width, height);
    const std::unique_ptr<stbi_uc, void (*)(void*)> stored(
        stbi_load_from_memory(bytes, size, &width, &height, nullptr, channels), stbi_image_free);
    if (!stored) {
        const std::string_view reason = stbi_failure_reason() ? stbi_failure_reason() : "damaged";
        if (reason.find(" large") != std::string_view::npos)
            refuse_size("the picture is too large");
        throw InputError("the picture cannot be decoded ({}); save it again as a JPEG or PNG",
                         reason);
    }
    return upright(stored.get(), width, height, channels, orientation(metadata.exif));
}

Picture resize(const Picture& picture, int64_t width, int64_t height, bool crop) {
    check_size("resized, the picture would have", width, height);
    check_size("while it is resized, the picture would have", picture.width, height);
    double step_x = static_cast<double>(picture.width) / static_cast<double>(width);
    double step_y = static_cast<double>(picture.height) / static_cast<double>(height);
    if (crop)
        step_x = step_y = std::min(step_x, step_y);
    const std::vector<float> rows =
        resample(picture.values, picture.height, picture.width * picture.channels,
                 filter(picture.height, height, step_y));
    const std::vector<float> exact =
        resample(rows, picture.width, picture.channels, filter(picture.width, width, step_x));
    Picture resized{width, height, picture.channels, std::vector<uint8_t>(exact.size())};
    std::ranges::transform(exact, resized.values.begin(), [](float value) {
        return static_cast<uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F)));
    });
    return resized;
}

} // namespace ane::cli
