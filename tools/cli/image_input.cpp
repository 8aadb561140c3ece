// SPDX-License-Identifier: MIT
#include "tools/cli/image_input.hpp"

#include "compiler/support/error.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/picture.hpp"

#include <algorithm>
#include <cmath>

namespace ane::cli {
namespace {

constexpr int colours = 3;
constexpr float white = 255;
constexpr std::array<float, colours> imagenet_mean = {0.485F, 0.456F, 0.406F};
constexpr std::array<float, colours> imagenet_deviation = {0.229F, 0.224F, 0.225F};

/// Where an input wants a picture's axes. A size of -1 is the picture's to decide.
struct Layout {
    size_t rank = 4;
    bool channels_last = false;
    int channels = colours;
    int64_t height = -1;
    int64_t width = -1;

    Shape shape() const {
        const Shape full =
            channels_last ? Shape{1, height, width, channels} : Shape{1, channels, height, width};
        return {full.end() - static_cast<int>(rank), full.end()};
    }
};

Layout layout_of(const Port& port) {
    Shape shape = port.shape.value_or(Shape(4, -1));
    const size_t rank = shape.size();
    if (rank == 2 || rank == 3)
        shape.insert(shape.begin(), 4 - rank, 1);
    const auto is_channels = [](int64_t size) { return size == 1 || size == colours; };
    if (shape.size() == 4 && std::abs(shape[0]) == 1 && std::ranges::count(shape, 0) == 0) {
        // [N,H,W] with a dynamic N has come out as a dynamic number of channels.
        if (is_channels(shape[1]) || (shape[1] < 0 && !is_channels(shape[3])))
            return {rank, false, shape[1] == 1 || (shape[1] < 0 && rank == 3) ? 1 : colours,
                    shape[2], shape[3]};
        if (is_channels(shape[3]))
            return {rank, true, static_cast<int>(shape[3]), shape[1], shape[2]};
    }
    throw InputError("input '{}' has shape {}, which is not one picture of 1 or 3 channels as NCHW "
                     "or NHWC; give an .npy file",
                     port.name, shape_text(port.shape.value_or(shape)));
}

/// A value for each channel, in the order in which the model gets them.
std::vector<float> per_channel(std::string_view flag, const std::vector<float>& given,
                               std::vector<float> fallback) {
    if (given.empty())
        return fallback;
    if (given.size() == 1)
        return {std::vector<float>(fallback.size(), given.front())};
    if (given.size() != fallback.size())
        throw InputError("{} has {} values, but the input has {}", flag, given.size(),
                         counted(fallback.size(), "channel"));
    return given;
}

std::string list_text(const std::vector<float>& values) {
    std::string text;
    for (const float value : values)
        text += fmt::format("{}{:g}", text.empty() ? "" : ",", value);
    return text;
}

/// A pixel becomes (pixel * scale - mean) / deviation.
struct Normalisation {
    float scale = 1;
    std::vector<float> mean;
    std::vector<float> deviation;
    std::string text;
};

Normalisation for_floats(int channels, const ImageFlags& flags) {
    std::vector<float> mean(channels, 0);
    std::vector<float> deviation(channels, 1);
    for (int c = 0; channels == colours && c < colours; ++c) {
        const int colour = flags.bgr ? colours - 1 - c : c;
        mean[c] = imagenet_mean.at(colour) * flags.pixel_max;
        deviation[c] = imagenet_deviation.at(colour) * flags.pixel_max;
    }
    mean = per_channel("--mean", flags.mean, mean);
    deviation = per_channel("--std", flags.deviation, deviation);
    const auto is_positive = [](float value) { return std::isfinite(value) && value > 0; };
    if (!is_positive(flags.pixel_max) || !std::ranges::all_of(deviation, is_positive))
        throw InputError("--std and --pixel-max must be above 0");
    if (std::ranges::max(mean) > flags.pixel_max)
        warn(fmt::format("--mean is above the brightest pixel, which is {:g}; for values from 0 to "
                         "255, add --pixel-max 255",
                         flags.pixel_max));
    const bool is_imagenet = channels == colours && flags.mean.empty() && flags.deviation.empty();
    return {flags.pixel_max / white, mean, deviation,
            fmt::format("0..{:g}, mean {}, std {}{}", flags.pixel_max, list_text(mean),
                        list_text(deviation), is_imagenet ? " (ImageNet's)" : "")};
}

Normalisation for_integers(int channels, const Port& port, const ImageFlags& flags) {
    if (!flags.mean.empty() || !flags.deviation.empty())
        warn(fmt::format("input '{}' takes integers, so --mean and --std do not apply to it",
                         port.name));
    const bool is_signed_byte = port.type == ANE_TYPE_INT8;
    return {1, std::vector<float>(channels, is_signed_byte ? 128 : 0),
            std::vector<float>(channels, 1), is_signed_byte ? "-128..127" : "0..255"};
}

std::vector<float> arrange(const Picture& picture, const Layout& layout, const Normalisation& by,
                           bool reversed) {
    const int64_t pixels = picture.width * picture.height;
    const int64_t channels = picture.channels;
    std::vector<float> values(picture.values.size());
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        for (int64_t c = 0; c < channels; ++c) {
            const float value =
                picture.values[pixel * channels + (reversed ? channels - 1 - c : c)];
            values[layout.channels_last ? pixel * channels + c : c * pixels + pixel] =
                (value * by.scale - by.mean[c]) / by.deviation[c];
        }
    }
    return values;
}

std::string sizing_text(const Picture& picture, const Layout& layout, bool crop) {
    std::string size = fmt::format("{}x{}", picture.width, picture.height);
    if (picture.width == layout.width && picture.height == layout.height)
        return size;
    const bool in_proportion = picture.width * layout.height == picture.height * layout.width;
    return fmt::format("{} {} to {}x{}", size,
                       in_proportion ? "resized"
                       : crop        ? "centre-cropped and resized"
                                     : "stretched",
                       layout.width, layout.height);
}

} // namespace

Input image_input(std::span<const std::byte> file, const Port& port, const ImageFlags& flags) {
    Layout layout = layout_of(port);
    const Picture picture = decode_picture(file, layout.channels);
    // A lone dynamic side keeps the picture's proportions.
    if (layout.height < 0)
        layout.height = layout.width < 0
                            ? picture.height
                            : std::max<int64_t>(layout.width * picture.height / picture.width, 1);
    if (layout.width < 0)
        layout.width = std::max<int64_t>(layout.height * picture.width / picture.height, 1);

    const bool crop = flags.fit == "crop";
    const Normalisation by = is_float(port.type) ? for_floats(layout.channels, flags)
                                                 : for_integers(layout.channels, port, flags);
    const std::vector<float> values =
        arrange(resize(picture, layout.width, layout.height, crop), layout, by, flags.bgr);
    const char* colour = layout.channels == 1 ? "grey" : flags.bgr ? "BGR" : "RGB";
    return {.array = Array::of(port.type, layout.shape(), values),
            .preparation =
                fmt::format("{}, {} {}", sizing_text(picture, layout, crop), colour, by.text)};
}

} // namespace ane::cli
