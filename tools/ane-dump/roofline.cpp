// SPDX-License-Identifier: MIT
#include "compiler/target/cycles.hpp"
#include "tools/ane-dump/pictures.hpp"
#include "tools/ane-dump/svg.hpp"
#include "tools/cli/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ane::cli {
namespace {

constexpr double height = 540;
constexpr double bottom = 490;
/// Layers without DRAM traffic have no intensity, and get a column beyond this.
constexpr double axis_end = Svg::right - 90;
constexpr double on_chip_x = Svg::right - 28;
constexpr size_t most_named = 9;
constexpr std::string_view compute_colour = "#0072b2";
constexpr std::string_view bandwidth_colour = "#e69f00";

double rate_of(const Tally& layer) {
    return double(layer.operations) / layer.seconds;
}

/// A logarithmic axis, between powers of ten.
struct Decades {
    int first = 0;
    int last = 0;

    void include(double value) {
        if (value > 0 && std::isfinite(value)) {
            first = std::min(first, static_cast<int>(std::floor(std::log10(value))));
            last = std::max(last, static_cast<int>(std::ceil(std::log10(value))));
        }
    }
    double share(double value) const {
        return std::clamp((std::log10(value) - first) / (last - first), 0.0, 1.0);
    }
};

class Roofline {
public:
    Roofline(const Timeline& timeline, Svg& svg) : timeline_(timeline), svg_(svg) {
        intensities_.include(ridge() * 2);
        for (const Tally& layer : timeline.layers) {
            intensities_.include(layer.intensity());
            rates_.include(rate_of(layer));
            by_time_.push_back(&layer);
        }
        rates_.include(timeline.bandwidth * std::pow(10, intensities_.first));
        rates_.last = peak_decade;
        std::ranges::stable_sort(by_time_, std::greater(), &Tally::seconds);
    }

    void draw() {
        draw_axes();
        draw_roof();
        for (const Tally* layer : by_time_)
            draw_layer(*layer);
        draw_key();
    }

private:
    static constexpr int peak_decade = 13;
    /// The peak is just above the last decade.
    static constexpr double headroom = 36;

    static double peak() { return 2 * target::multiply_adds_per_second; }
    double ridge() const { return peak() / timeline_.bandwidth; }

    double x(double intensity) const {
        return std::isinf(intensity)
                   ? on_chip_x
                   : std::lerp(Svg::left, axis_end, intensities_.share(intensity));
    }
    double y(double rate) const {
        const double decade = (bottom - Svg::top - headroom) / (rates_.last - rates_.first);
        return bottom - std::max(std::log10(rate) - rates_.first, 0.0) * decade;
    }
    Point place(const Tally& layer) const { return {x(layer.intensity()), y(rate_of(layer))}; }

    void draw_axes() {
        for (int power = intensities_.first; power <= intensities_.last; ++power) {
            const double value = std::pow(10, power);
            svg_.line({x(value), Svg::top}, {x(value), bottom}, Svg::grid);
            svg_.text({x(value), bottom + 12}, fmt::format("{:g}", value), "middle");
        }
        for (int power = rates_.first; power <= rates_.last; ++power) {
            const double value = std::pow(10, power);
            svg_.line({Svg::left, y(value)}, {Svg::right, y(value)}, Svg::grid);
            svg_.text({Svg::left - 6, y(value)}, with_prefix(value, ""), "end");
        }
        svg_.text({on_chip_x, bottom + 12}, "no DRAM", "middle");
        svg_.text({(Svg::left + axis_end) / 2, bottom + 32},
                  "operations for each byte of DRAM traffic", "middle");
        svg_.axis_title((Svg::top + bottom) / 2, "modelled operations each second");
    }

    void draw_roof() {
        const Point corner = {x(ridge()), y(peak())};
        const double lowest = std::pow(10, intensities_.first);
        svg_.line({x(lowest), y(lowest * timeline_.bandwidth)}, corner, Svg::ink, 2);
        svg_.line(corner, {Svg::right, corner.y}, Svg::ink, 2);
        const double planar = target::planar_elements_per_cycle * target::cycles_per_second;
        svg_.line({x(planar / timeline_.bandwidth), y(planar)}, {Svg::right, y(planar)},
                  Svg::faint_ink);
        svg_.text({axis_end + 36, y(planar) + 10}, "planar engine", "end", Svg::faint_ink);
        svg_.text({Svg::left + 6, Svg::top + 8},
                  fmt::format("roof: {} up to {:.3g} operations a byte, then {}",
                              with_prefix(timeline_.bandwidth, "B/s"), ridge(),
                              with_prefix(peak(), "OP/s")));
    }

    void draw_layer(const Tally& layer) {
        const double radius = std::max(2.5, 16 * std::sqrt(layer.seconds / by_time_[0]->seconds));
        svg_.disc(place(layer), radius,
                  layer.is_bandwidth_bound() ? bandwidth_colour : compute_colour,
                  fmt::format("{}: {}", layer.name, detail(layer)));
    }

    static std::string detail(const Tally& layer) {
        return fmt::format("{:.1f} µs, {}, {}", layer.seconds * 1e6,
                           with_prefix(double(layer.dram_bytes()), "B"), layer.limit());
    }

    /// The first free place in the rows below a point: like layers fall on the same spot.
    Point badge_place(Point point) const {
        constexpr double pitch = 18;
        constexpr int per_row = 3;
        for (int slot = 0;; ++slot) {
            const int row = slot / per_row;
            const double direction = point.y < bottom - 6 * pitch ? 1 : -1;
            const Point at = {std::min(point.x, axis_end) + pitch * (slot % per_row + 1),
                              point.y + direction * pitch * (row + 2)};
            if (std::ranges::none_of(badges_, [&](Point other) {
                    return std::hypot(other.x - at.x, other.y - at.y) < pitch - 1;
                }))
                return at;
        }
    }

    void draw_key() {
        const Tally& total = timeline_.total;
        const auto kind = [&](double at, auto colour, const char* name, double seconds) {
            svg_.disc({Svg::key_left + 8, at}, 7, colour);
            svg_.text({Svg::key_left + 22, at},
                      fmt::format("limited by {}: {:.3f} ms", name, seconds * 1e3));
        };
        double waiting = 0;
        for (const Tally& layer : timeline_.layers)
            waiting += layer.is_bandwidth_bound() ? layer.seconds : 0;
        kind(Svg::top + 8, compute_colour, "compute", std::max(total.seconds - waiting, 0.0));
        kind(Svg::top + 28, bandwidth_colour, "bandwidth", waiting);
        svg_.text({Svg::key_left, Svg::top + 50}, "A disc is a layer, and its area its time.",
                  "start", Svg::faint_ink);
        svg_.text({Svg::key_left, Svg::top + 80}, "The slowest layers:");

        for (size_t i = 0; i < std::min(most_named, by_time_.size()); ++i) {
            badges_.push_back(badge_place(place(*by_time_[i])));
            svg_.line(place(*by_time_[i]), badges_.back(), Svg::faint_ink, 0.6);
        }
        for (size_t i = 0; i < badges_.size(); ++i) {
            svg_.badge(badges_[i], i + 1);
            svg_.key_entry(Svg::top + 104 + 36 * double(i), i + 1, by_time_[i]->name,
                           detail(*by_time_[i]));
        }
    }

    const Timeline& timeline_;
    Svg& svg_;
    Decades intensities_ = {0, 3};
    Decades rates_ = {peak_decade - 2, peak_decade};
    std::vector<const Tally*> by_time_;
    std::vector<Point> badges_;
};

} // namespace

std::string draw_roofline(const Timeline& timeline, std::string_view program_name) {
    const Tally& total = timeline.total;
    Svg svg(height, fmt::format("Roofline of {}", program_name),
            fmt::format("{}, {}, {} of DRAM traffic, {:.3f} ms. Modelled, not measured.",
                        counted(timeline.layers.size(), "layer"),
                        with_prefix(double(total.operations), "OP"),
                        with_prefix(double(total.dram_bytes()), "B"), total.seconds * 1e3));
    Roofline(timeline, svg).draw();
    return svg.finish();
}

} // namespace ane::cli
