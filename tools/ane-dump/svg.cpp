// SPDX-License-Identifier: MIT
#include "tools/ane-dump/svg.hpp"

#include "compiler/support/printable.hpp"

#include <fmt/format.h>

namespace ane::cli {
namespace {

std::string escaped(std::string_view words) {
    std::string result;
    for (const char c : printable(words)) {
        if (c == '<' || c == '>' || c == '&')
            result += fmt::format("&#{};", int{c});
        else
            result += c;
    }
    return result;
}

std::string shortened(std::string_view name) {
    constexpr size_t longest = 36;
    if (name.size() <= longest)
        return std::string(name);
    name.remove_prefix(name.size() - longest + 2);
    while (!name.empty() && (name.front() & 0xc0) == 0x80) // within a character
        name.remove_prefix(1);
    return fmt::format("…{}", name);
}

} // namespace

Svg::Svg(double height, std::string_view title, std::string_view subtitle)
    : text_(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                        R"(viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12">)"
                        "\n",
                        width, height)) {
    box({0, 0}, {width, height}, "#fff");
    text_ += fmt::format(R"(<text x="{}" y="28" font-size="17" fill="{}">{}</text>)", left, ink,
                         escaped(title));
    text({left, 44}, subtitle, "start", faint_ink);
}

void Svg::close_shape(std::string_view element, std::string_view tip) {
    text_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></{}>\n", escaped(tip), element);
}

void Svg::box(Point corner, Point opposite, std::string_view colour, std::string_view tip) {
    text_ += fmt::format(R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="{}")",
                         std::min(corner.x, opposite.x), std::min(corner.y, opposite.y),
                         std::abs(opposite.x - corner.x), std::abs(opposite.y - corner.y), colour);
    close_shape("rect", tip);
}

void Svg::disc(Point centre, double radius, std::string_view colour, std::string_view tip) {
    text_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}" )"
                         R"(fill-opacity="0.65" stroke="#fff" stroke-width="0.6")",
                         centre.x, centre.y, radius, colour);
    close_shape("circle", tip);
}

void Svg::polygon(std::span<const Point> points, std::string_view colour) {
    text_ += fmt::format(R"(<polygon fill="{}" points=")", colour);
    for (const Point& point : points)
        text_ += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
    text_.back() = '"';
    close_shape("polygon", {});
}

void Svg::line(Point from, Point to, std::string_view colour, double thickness) {
    text_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}")",
                         from.x, from.y, to.x, to.y, colour, thickness);
    close_shape("path", {});
}

void Svg::text(Point at, std::string_view words, std::string_view anchor, std::string_view colour) {
    constexpr double middle_to_baseline = 4;
    text_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)"
                         "\n",
                         at.x, at.y + middle_to_baseline, anchor, colour, escaped(words));
}

void Svg::axis_title(double middle, std::string_view words) {
    text_ += fmt::format(R"svg(<g transform="translate(16 {:.1f}) rotate(-90)">)svg", middle);
    text({}, words, "middle");
    text_ += "</g>\n";
}

void Svg::badge(Point centre, size_t number) {
    text_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="8" fill="#fff" stroke="{}"/>)",
                         centre.x, centre.y, ink);
    text(centre, fmt::format("{}", number), "middle");
}

void Svg::key_entry(double y, size_t number, std::string_view name, std::string_view detail) {
    badge({key_left + 8, y + 6}, number);
    text({key_left + 22, y}, shortened(name));
    text({key_left + 22, y + 14}, detail, "start", faint_ink);
}

} // namespace ane::cli
