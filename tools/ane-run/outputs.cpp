// SPDX-License-Identifier: MIT
#include "tools/ane-run/outputs.hpp"

#include "compiler/support/file.hpp"
#include "tools/ane-run/tokens.hpp"
#include "tools/cli/console.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace ane::cli {
namespace {

std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(), [](char c) { return std::tolower(c); });
    return text;
}

/// Each name given out, in lower case, with the last number that was added to it.
using TakenNames = std::map<std::string, int>;

/// A name that stays in its directory, and differs from the others even where case does not count.
std::string file_name(std::string_view tensor, TakenNames& taken) {
    constexpr size_t longest = 120;
    std::string stem(tensor.substr(0, longest));
    std::ranges::replace_if(
        stem, [](unsigned char c) { return !std::isalnum(c) && c != '-' && c != '.'; }, '_');
    if (stem.empty() || stem.front() == '.' || stem.front() == '-')
        stem.insert(0, "_");
    std::string name = stem;
    while (!taken.try_emplace(lower_case(name), 1).second)
        name = fmt::format("{}-{}", stem, ++taken[lower_case(stem)]);
    return name + ".npy";
}

std::vector<Class> rank(std::span<const float> scores, size_t count,
                        const std::vector<std::string>& labels) {
    std::vector<size_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
        return std::isnan(scores[index]) ? -HUGE_VALF : scores[index];
    });
    std::vector<Class> best;
    for (const size_t index : std::span(order).first(std::min(count, order.size())))
        best.push_back({index, index < labels.size() ? labels[index] : "", scores[index]});
    return best;
}

} // namespace

void warn_of_overflow(const Program& program, const Overflow& overflow) {
    std::string place = fmt::format("task {}", overflow.task);
    if (program.tasks().back().job > 0)
        place += fmt::format(" of job {}", overflow.job);
    if (!overflow.node.empty())
        place += fmt::format(" (node '{}')", overflow.node);
    const auto [what, how] = overflow.in_accumulator
                                 ? std::pair("the accumulator", "a sum of products passed +-32768")
                                 : std::pair("fp16", "a result passed +-65504");
    warn(fmt::format("{} overflowed in {}: {} and became infinite, so even finite outputs may be "
                     "wrong; scale the input down, or compile with --calibrate",
                     what, place, how));
}

void warn_of_non_finite(const Program& program, const std::vector<Array>& outputs) {
    const std::vector<ane_tensor_info> ports = program.outputs();
    for (size_t i = 0; i < outputs.size(); ++i) {
        const size_t count = std::ranges::count_if(
            outputs[i].as<double>(), [](double value) { return !std::isfinite(value); });
        if (count > 0)
            warn(fmt::format("output '{}' has {} of {} (infinite or NaN); if fp16 overflowed, "
                             "--compare shows where, and --calibrate may cure it",
                             ports[i].name, counted(count, "non-finite value"),
                             outputs[i].count()));
    }
}

std::vector<std::string> output_names(const Program& program) {
    std::vector<std::string> names;
    for (const ane_tensor_info& port : program.outputs())
        names.emplace_back(port.name);
    return names;
}

std::vector<std::string> output_files(const std::string& directory,
                                      const std::vector<std::string>& names) {
    if (directory.empty())
        return {};
    TakenNames taken;
    std::vector<std::string> files;
    files.reserve(names.size());
    for (const std::string& name : names)
        files.push_back(std::filesystem::path(directory) / file_name(name, taken));
    return files;
}

std::vector<std::string> read_labels(const std::string& path) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    const FileBytes file(path);
    concerning(path, [&] { refuse_placeholder(file.bytes()); });
    std::string_view rest = as_text(file.bytes());
    if (rest.starts_with(byte_order_mark))
        rest.remove_prefix(byte_order_mark.size());
    rest = rest.substr(0, rest.find_last_not_of("\r\n") + 1);
    std::vector<std::string> labels;
    while (!rest.empty()) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        labels.emplace_back(line.substr(0, line.find_last_not_of("\r ") + 1));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    return labels;
}

std::vector<std::vector<Class>> best_classes(const Program& program,
                                             const std::vector<Array>& outputs, size_t count,
                                             const std::vector<std::string>& labels) {
    if (outputs.empty())
        throw InputError("--top needs an output, and the model has none");
    const Array& all = outputs.front();
    const bool is_sequence = program.describe().context > 0 && all.shape.size() == 3;
    const Array output = is_sequence ? token_at(all, all.shape[1] - 1) : all;
    Shape axes = output.shape;
    std::erase(axes, 1);
    if (axes.size() > 2 || output.count() == 0)
        throw InputError("--top needs a score for each class, but output '{}' has shape {}",
                         program.outputs().front().name, shape_text(all.shape));
    const size_t classes = axes.empty() ? 1 : axes.back();
    if (!labels.empty() && labels.size() != classes)
        warn(fmt::format("there are {} but {} classes, so the names may be wrong",
                         counted(labels.size(), "label"), classes));
    const std::vector<float> scores = output.as<float>();
    std::vector<std::vector<Class>> rows;
    for (size_t first = 0; first < scores.size(); first += classes)
        rows.push_back(rank(std::span(scores).subspan(first, classes), count, labels));
    return rows;
}

} // namespace ane::cli
