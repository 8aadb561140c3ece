// SPDX-License-Identifier: MIT
// The few shapes that ane-dump's pictures are made of.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ane::cli {

struct Point {
    double x = 0;
    double y = 0;
};

class Svg {
public:
    static constexpr double width = 1000;
    static constexpr double left = 70; ///< Of the plot, which has the key on its right.
    static constexpr double right = 700;
    static constexpr double top = 70;
    static constexpr double key_left = 722;
    static constexpr std::string_view ink = "#222";
    static constexpr std::string_view faint_ink = "#666";
    static constexpr std::string_view grid = "#e4e4e4";

    Svg(double height, std::string_view title, std::string_view subtitle);

    /// A viewer shows `tip` when the pointer rests on the shape.
    void box(Point corner, Point opposite, std::string_view colour, std::string_view tip = {});
    void disc(Point centre, double radius, std::string_view colour, std::string_view tip = {});
    void polygon(std::span<const Point> points, std::string_view colour);
    void line(Point from, Point to, std::string_view colour, double thickness = 1);
    /// `anchor` is start, middle or end.
    void text(Point at, std::string_view words, std::string_view anchor = "start",
              std::string_view colour = ink);
    /// Runs up the left margin.
    void axis_title(double middle, std::string_view words);
    /// A number that refers to the key.
    void badge(Point centre, size_t number);
    /// A line of the key for a numbered layer. A long name keeps its end.
    void key_entry(double y, size_t number, std::string_view name, std::string_view detail);

    std::string finish() const { return text_ + "</svg>\n"; }

private:
    void close_shape(std::string_view element, std::string_view tip);

    std::string text_;
};

} // namespace ane::cli
