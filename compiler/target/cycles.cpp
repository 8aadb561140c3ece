// SPDX-License-Identifier: MIT
#include "compiler/target/cycles.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace ane::target {
namespace {

constexpr int64_t unit_pixels = 128;
constexpr int64_t small_unit_side = 8;
constexpr int64_t bank_count = 64;
/// A request moves a work unit of one channel. One each way in each cycle is a guess.
constexpr int64_t banks_per_request = 16;
constexpr int64_t narrowest_patch = 16;

double requests(const Surface& surface) {
    return double(surface.groups * surface.channels) * double(surface.rows) *
           double(ceil_div(surface.row_bytes(), ANE_L2_ALIGNMENT)) / banks_per_request;
}

double mac_cycles(const Pass& pass) {
    const int64_t lanes = pass.channel_lanes();
    const int64_t steps = pass.results_per_core(lanes) / lanes;
    return double(pass.extent.groups * pass.work_units()) * double(steps) * double(pass.terms) *
           pass.stored_share;
}

double planar_cycles(Surface extent) {
    extent.columns = align_up(extent.columns, narrowest_patch);
    return extent.elements() / planar_elements_per_cycle;
}

} // namespace

int64_t Pass::unit_rows() const {
    return small_source ? small_unit_side : int64_t{1} << unit_height_log2;
}

int64_t Pass::unit_columns() const {
    return small_source ? small_unit_side : unit_pixels / unit_rows();
}

int64_t Pass::work_units() const {
    return ceil_div(extent.rows, unit_rows()) * ceil_div(extent.columns, unit_columns());
}

int64_t Pass::results_per_core(int64_t lanes) const {
    const int64_t round = int64_t{1} << (cores_log2 + run_log2);
    const int64_t last_run = ceil_div(extent.channels % round, int64_t{1} << cores_log2);
    return extent.channels / round * align_up(results_per_position << run_log2, lanes) +
           align_up(results_per_position * last_run, lanes);
}

double Pass::multiply_adds() const {
    return extent.elements() * double(terms * results_per_position);
}

double Cycles::longest() const {
    return std::max({mac, planar, l2});
}

Cycles cycles_of(const Pass& pass) {
    // Each further round of output channels reads the source again.
    const int64_t round = int64_t{1} << (pass.cores_log2 + pass.run_log2);
    const auto readings = double(pass.mixes_channels ? ceil_div(pass.extent.channels, round) : 1);
    double reads = 0;
    double slowed_reads = 0;
    for (const auto& [surface, slowdown] : pass.sources) {
        reads += readings * requests(surface);
        slowed_reads += readings * requests(surface) * double(slowdown);
    }
    const double writes = requests(pass.result.surface);
    const double l2 = std::max(slowed_reads, writes * double(pass.result.slowdown));
    return {.mac = pass.planar ? 0 : mac_cycles(pass),
            .planar = pass.planar ? planar_cycles(pass.extent) : 0,
            .l2 = l2,
            .conflicts = l2 - std::max(reads, writes)};
}

int64_t bank_requests(int64_t lines, int64_t stride) {
    const int64_t at_once = std::clamp<int64_t>(lines, 1, banks_per_request);
    return ceil_div(at_once * std::gcd(stride / ANE_L2_ALIGNMENT, bank_count), bank_count);
}

} // namespace ane::target
