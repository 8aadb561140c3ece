// SPDX-License-Identifier: MIT
#include "tools/ane-dump/l2_use.hpp"
#include "tools/ane-dump/pictures.hpp"
#include "tools/ane-dump/svg.hpp"
#include "tools/cli/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ane::cli {
namespace {

constexpr double height = 580;
constexpr double map_bottom = 430;
constexpr double traffic_top = 454;
constexpr double traffic_bottom = 530;
constexpr size_t most_named = 8;
constexpr std::array<std::string_view, 9> layer_colours = {"#4e79a7", "#f28e2b", "#59a14f",
                                                           "#e15759", "#76b7b2", "#edc948",
                                                           "#b07aa1", "#ff9da7", "#9c755f"};
constexpr std::string_view buffer_colour = "#d0d0d0";
constexpr std::string_view weights_colour = "#8fa6bd";
constexpr std::string_view tensors_colour = "#c0392b";

/// 1, 2 or 5 times a power of ten, so that an axis has at most eight steps.
double tick_step(double length) {
    const double power = std::pow(10, std::floor(std::log10(length / 8)));
    for (const double factor : {1, 2, 5})
        if (length <= 8 * factor * power)
            return factor * power;
    return 10 * power;
}

/// A layer's share of the map.
struct Share {
    size_t layer = 0;
    double area = 0;
    double largest_area = 0;
    Point largest_centre;
};

class L2Map {
public:
    L2Map(const Timeline& timeline, Svg& svg)
        : timeline_(timeline), svg_(svg), shares_(timeline.layers.size()),
          seconds_(std::max(timeline.total.seconds, target::seconds_per_task)) {}

    void draw() {
        draw_axes();
        for (const Tenancy& tenancy : l2_tenancies(timeline_))
            draw_tenancy(tenancy);
        draw_traffic();
        draw_key();
    }

private:
    double x(double seconds) const { return std::lerp(Svg::left, Svg::right, seconds / seconds_); }
    static double y(int64_t address) {
        return std::lerp(map_bottom, Svg::top, double(address) / ANE_L2_BYTES);
    }

    void draw_axes() {
        for (int64_t address = 0; address <= ANE_L2_BYTES; address += ANE_L2_BYTES / 4) {
            svg_.line({Svg::left, y(address)}, {Svg::right, y(address)}, Svg::grid);
            svg_.text({Svg::left - 6, y(address)}, fmt::format("{:g}", double(address) / (1 << 20)),
                      "end");
        }
        svg_.axis_title((Svg::top + map_bottom) / 2, "address in L2, MiB");
        for (const auto& [at, rate] :
             {std::pair(traffic_top, timeline_.bandwidth), std::pair(traffic_bottom, 0.0)}) {
            svg_.line({Svg::left, at}, {Svg::right, at}, Svg::grid);
            svg_.text({Svg::left - 6, at}, fmt::format("{:g}", rate / 1e9), "end");
        }
        svg_.axis_title((traffic_top + traffic_bottom) / 2, "DRAM, GB/s");
        const double step = tick_step(seconds_);
        for (int tick = 0; tick * step <= seconds_; ++tick) {
            const double at = x(tick * step);
            svg_.line({at, Svg::top}, {at, traffic_bottom + 4}, Svg::grid);
            svg_.text({at, traffic_bottom + 14}, fmt::format("{:g}", tick * step * 1e3), "middle");
        }
        svg_.text({(Svg::left + Svg::right) / 2, traffic_bottom + 34}, "modelled time, ms",
                  "middle");
    }

    void draw_tenancy(const Tenancy& tenancy) {
        const TimedTask& writer = timeline_.tasks[tenancy.first_task];
        const Point from = {x(writer.start), y(tenancy.end)};
        const Point to = {x(timeline_.tasks[tenancy.last_task].end()), y(tenancy.begin)};
        const std::string tip = fmt::format(
            "{}: {} bytes at {}, tasks {} to {}", timeline_.layers[writer.layer].name,
            tenancy.end - tenancy.begin, tenancy.begin, tenancy.first_task, tenancy.last_task);
        if (tenancy.streamed)
            return svg_.box(from, to, buffer_colour, "buffer of " + tip);
        svg_.box(from, to, layer_colours.at(writer.layer % layer_colours.size()), tip);

        Share& share = shares_[writer.layer];
        const double area = (to.x - from.x) * (to.y - from.y);
        share.layer = writer.layer;
        share.area += area;
        if (area > share.largest_area) {
            share.largest_area = area;
            share.largest_centre = {(from.x + to.x) / 2, (from.y + to.y) / 2};
        }
    }

    /// Averaged over columns of one width, as tasks may be far narrower than a pixel.
    void draw_traffic() {
        constexpr size_t columns = 315;
        const double step = seconds_ / columns;
        std::vector<double> weights(columns);
        std::vector<double> all(columns);
        for (const TimedTask& task : timeline_.tasks) {
            for (auto i = size_t(task.start / step); i < columns && double(i) * step < task.end();
                 ++i) {
                const double overlap = std::min(task.end(), double(i + 1) * step) -
                                       std::max(task.start, double(i) * step);
                const double weight = overlap / task.cost.seconds / (step * timeline_.bandwidth);
                weights[i] += weight * double(task.cost.kernel_bytes);
                all[i] += weight * double(task.cost.dram_bytes());
            }
        }
        const auto outline = [&](const std::vector<double>& shares, std::string_view colour) {
            std::vector<Point> points = {{Svg::left, traffic_bottom}};
            for (size_t i = 0; i < columns; ++i)
                for (const size_t edge : {i, i + 1})
                    points.push_back({x(double(edge) * step),
                                      std::lerp(traffic_bottom, traffic_top, shares[i])});
            points.push_back({Svg::right, traffic_bottom});
            svg_.polygon(points, colour);
        };
        outline(all, tensors_colour);
        outline(weights, weights_colour);
    }

    void swatch(double at, std::string_view colour, std::string_view words) {
        svg_.box({Svg::key_left + 2, at - 6}, {Svg::key_left + 14, at + 6}, colour);
        svg_.text({Svg::key_left + 22, at}, words);
    }

    void draw_key() {
        svg_.text({Svg::key_left, Svg::top + 6}, "Colour: a tensor, until its last read.");
        swatch(Svg::top + 26, buffer_colour, "buffers that DMA streams through");
        std::erase_if(shares_, [](const Share& share) { return share.area == 0; });
        std::ranges::stable_sort(shares_, std::greater(), &Share::area);
        if (!shares_.empty())
            svg_.text({Svg::key_left, Svg::top + 56}, "The layers that hold the most:");
        for (size_t i = 0; i < std::min(most_named, shares_.size()); ++i) {
            const Tally& layer = timeline_.layers[shares_[i].layer];
            svg_.badge(shares_[i].largest_centre, i + 1);
            svg_.key_entry(
                Svg::top + 80 + 36 * double(i), i + 1, layer.name,
                fmt::format("{}, {:.1f} µs", counted(layer.tasks, "task"), layer.seconds * 1e6));
        }
        const Tally& total = timeline_.total;
        swatch(traffic_top + 26, tensors_colour,
               "tile DMA: " + with_prefix(double(total.source_bytes + total.result_bytes), "B"));
        swatch(traffic_top + 46, weights_colour,
               "kernel DMA: " + with_prefix(double(total.kernel_bytes), "B"));
    }

    const Timeline& timeline_;
    Svg& svg_;
    std::vector<Share> shares_;
    double seconds_;
};

} // namespace

std::string draw_l2_map(const Timeline& timeline, std::string_view program_name) {
    const Tally& total = timeline.total;
    Svg svg(height, fmt::format("L2 during one run of {}", program_name),
            fmt::format("{}, {} of DRAM traffic, {:.3f} ms. Times are modelled, not measured.",
                        counted(total.tasks, "task"), with_prefix(double(total.dram_bytes()), "B"),
                        total.seconds * 1e3));
    L2Map(timeline, svg).draw();
    return svg.finish();
}

} // namespace ane::cli
