// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/neural_engine.hpp"

namespace ane::mock {
namespace {

/// The mock's own bound on one task, so that no setting keeps it busy for hours.
constexpr size_t max_products = size_t{1} << 38;
/// The source values that a run of positions should read, to stay in the second-level cache.
constexpr size_t cached_values = 65536;
constexpr size_t min_run = 256;
constexpr size_t max_few_pixels = 8;

/// The length of the equal runs into which a plane's positions are cut.
size_t run_length(const Task& task, size_t positions) {
    const size_t planes = task.fan_in() * task.common.stride_x * task.common.stride_y;
    const size_t longest = std::clamp(cached_values / planes, min_run, mac_positions);
    return align_up(divide_up(positions, divide_up(positions, longest)), mac_span);
}

/// Whether a pointwise layer is faster with the lanes across filters than across positions.
bool has_few_pixels(const Task& task) {
    const size_t pixels = task.input_shape().plane_size();
    const size_t filters =
        std::min(size_t{1} << task.common.ocg_log2, task.common.out_channels / task.busy_cores());
    const bool pointwise = task.taps() == task.fan_in() && task.subpixels() == 1 &&
                           task.common.pad_left == 0 && task.common.pad_top == 0 &&
                           task.common.out_width == task.common.in_width &&
                           task.common.out_height == task.common.in_height;
    return pointwise && pixels <= std::min(filters, max_few_pixels) && !task.common.unicast &&
           !task.ne.unit_weights && !task.ne.group_reuse &&
           task.guesses.has_likeliest_output_stage();
}

double total_bias(const Task& task, Half own) {
    return defined(double{widen(own)} + widen_field(task.ne.bias));
}

} // namespace

void NeuralEngine::run(const Task& task, const KernelMemories& memories, const Tensor& source,
                       Workers& workers, Tensor& result, OverflowFlags& flags) {
    if (task.ne.nonlinear == ANE_NONLINEAR_TABLE)
        coefficients_.load_tables(task, memories);
    if (!task.convolves())
        return take_maxima(task, source, workers, result, flags);
    if (has_few_pixels(task) && try_few_pixels(task, memories, source, workers, result, flags))
        return;
    coefficients_.load_filters(task, memories, workers);
    require(result.shape().size() * task.taps() <= max_products,
            "the convolution has more than the {} products that the mock takes in one task",
            max_products);
    windows_.arrange(task, source, workers);
    convolve(task, workers, result, flags);
}

OutputStage NeuralEngine::output_stage(const Task& task, size_t channel) const {
    return {widen_field(task.ne.post_scale), task.ne.nonlinear == ANE_NONLINEAR_RELU,
            task.ne.nonlinear == ANE_NONLINEAR_TABLE ? &coefficients_.table(channel) : nullptr,
            task.guesses};
}

void NeuralEngine::take_maxima(const Task& task, const Tensor& source, Workers& workers,
                               Tensor& result, OverflowFlags& flags) const {
    Shape shape = result.shape();
    // A copy that treats all channels alike need not stop at each small plane.
    if (shape == source.shape() && task.ne.nonlinear != ANE_NONLINEAR_TABLE)
        shape = {.width = shape.size()};
    const size_t plane_size = shape.plane_size();
    workers.share(shape.size(), task.fan_in(), [&](size_t first, size_t end) {
        while (first < end) {
            const size_t plane = first / plane_size, offset = first % plane_size;
            const size_t group = plane / shape.channels, channel = plane % shape.channels;
            const size_t count = std::min(end - first, plane_size - offset);
            if (output_stage(task, channel)
                    .finish_maxima(source.row(group, channel * task.fan_in(), 0) + offset,
                                   task.fan_in(), plane_size, {result.data() + first, count}))
                flags.rounding = true;
            first += count;
        }
    });
}

/// Fails where the order of additions might matter.
bool NeuralEngine::try_few_pixels(const Task& task, const KernelMemories& memories,
                                  const Tensor& source, Workers& workers, Tensor& result,
                                  OverflowFlags& flags) {
    const size_t weights =
        bounded_product("the kernel", {task.common.groups, task.common.out_channels, task.taps()});
    const size_t count = source.shape().plane_size();
    pixels_.resize(std::max(pixels_.size(), task.common.groups * count));
    for (size_t i = 0; i < task.common.groups * count; ++i)
        pixels_[i].load(source.row(i / count, 0, 0) + i % count, task.taps(), count);
    std::atomic<bool> failed = false;
    const auto compute = [&](const Ocg& ocg) {
        double sums[max_ocg_filters];
        for (size_t i = 0; i < count && !failed; ++i) {
            if (pixels_[ocg.group * count + i].try_accumulate(ocg, sums))
                finish_pixel(task, ocg, sums, result.row(ocg.group, ocg.first_filter, 0) + i,
                             flags);
            else
                failed = true;
        }
    };
    workers.each(task.busy_cores(), weights / task.busy_cores(),
                 [&](size_t core) { decode_ocgs(task, memories.stream(core), core, compute); });
    return !failed;
}

void NeuralEngine::finish_pixel(const Task& task, const Ocg& ocg, double* sums, Half* first_result,
                                OverflowFlags& flags) const {
    for (size_t i = 0; i < ocg.filters; ++i)
        sums[i] = (sums[i] + total_bias(task, ocg.biases[i])) * widen(ocg.scales[i]);
    Half values[max_ocg_filters];
    Overflows lost;
    // Adding -0 changes no value, not even the sign of a zero.
    output_stage(task, ocg.first_filter).finish_sums(sums, -0.0, {values, ocg.filters}, lost);
    for (size_t i = 0; i < ocg.filters; ++i)
        first_result[i * task.input_shape().plane_size()] = values[i];
    if (lost.any())
        flags.rounding = true;
}

void NeuralEngine::convolve(const Task& task, Workers& workers, Tensor& result,
                            OverflowFlags& flags) const {
    // Filters go together only if they read the same channels.
    const size_t together = task.common.unicast ? task.subpixels() : mac_filters;
    const size_t filters = task.common.out_channels * task.subpixels();
    const size_t blocks = divide_up(filters, together);
    const size_t positions = windows_.positions();
    const size_t length = run_length(task, positions);
    const size_t runs = divide_up(positions, length);
    const size_t cost = length * together * divide_up(task.taps(), 4);
    workers.each(task.common.groups * runs * blocks, cost, [&](size_t index) {
        const size_t filter = index % blocks * together;
        const size_t position = index / blocks % runs * length;
        const Piece piece{index / blocks / runs, filter, std::min(together, filters - filter),
                          position, std::min(length, positions - position)};
        convolve_piece(task, piece, result, flags);
    });
}

void NeuralEngine::convolve_piece(const Task& task, const Piece& piece, Tensor& result,
                                  OverflowFlags& flags) const {
    size_t plane = piece.group * task.common.in_channels;
    if (task.common.unicast)
        plane += piece.first_filter / task.subpixels() * task.fan_in();
    MacSums sums;
    const Overflows overflows = accumulate(
        {windows_.values(plane) + piece.first_position, windows_.taps(), windows_.peaks(plane),
         windows_.exponents(piece.group, piece.first_position),
         coefficients_.weights(piece.group, piece.first_filter), piece.filters, piece.positions},
        sums);
    Overflows lost;
    for (size_t i = 0; i < piece.filters; ++i) {
        const size_t filter = piece.first_filter + i;
        OutputStage stage = output_stage(task, filter / task.subpixels());
        stage.scale *= widen(coefficients_.scale(piece.group, filter));
        Half values[mac_positions];
        stage.finish_sums(sums[i], total_bias(task, coefficients_.bias(piece.group, filter)),
                          {values, piece.positions}, lost);
        place(task, piece, filter, values, result);
    }
    if (has_result_among(task, piece, overflows))
        flags.accumulator = true;
    if (has_result_among(task, piece, lost))
        flags.rounding = true;
}

/// The positions between the end of one row and the start of the next are the mock's own.
bool NeuralEngine::has_result_among(const Task& task, const Piece& piece,
                                    const Overflows& marks) const {
    if (marks.none())
        return false;
    for (size_t at = 0; at < piece.positions; ++at)
        if (marks[at] && (piece.first_position + at) % windows_.pitch() < task.common.out_width)
            return true;
    return false;
}

/// Moves one filter's `values` from the piece's positions to their rows and columns.
void NeuralEngine::place(const Task& task, const Piece& piece, size_t filter, const Half* values,
                         Tensor& result) const {
    const ane_common& common = task.common;
    const size_t channel = filter / task.subpixels();
    const size_t sub_y = filter % task.subpixels() / common.upsample_x;
    const size_t sub_x = filter % common.upsample_x;
    const size_t pitch = windows_.pitch();
    const size_t first = piece.first_position, end = first + piece.positions;
    for (size_t y = first / pitch; y * pitch < end; ++y) {
        const size_t begin = std::max(first, y * pitch);
        const size_t stop = std::min(end, y * pitch + common.out_width);
        if (begin >= stop)
            continue;
        const Half* from = values + (begin - first);
        Half* to = result.row(piece.group, channel, y * common.upsample_y + sub_y) +
                   (begin - y * pitch) * common.upsample_x + sub_x;
        if (common.upsample_x == 1)
            copy_halves(to, from, stop - begin);
        else
            for (size_t x = 0; x < stop - begin; ++x)
                to[x * common.upsample_x] = from[x];
    }
}

} // namespace ane::mock
