// SPDX-License-Identifier: MIT
#include "compiler/lower/kernel_side.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/task.hpp"

#include <algorithm>

namespace ane::lower {

using namespace target;
using graph::Shape;

namespace {

struct Product {
    int64_t matrices;
    int64_t rows; ///< Of the kernel.
    int64_t terms;
    int64_t columns; ///< Of the source.
};

View matrices_of(int64_t count, int64_t rows, int64_t columns) {
    return {.sizes = {1, count, rows, 1, columns}};
}

double seconds_of(const Task& task, double dram_bytes) {
    return std::max(compute_seconds(task), dram_bytes / dram_bytes_per_second) + seconds_per_task;
}

double copy_seconds(const View& matrices, double dram_bytes) {
    return seconds_of({.work = Copy{}, .sources = {matrices}, .result = matrices}, dram_bytes);
}

/// The kernel goes through DRAM. The source and the result are taken to lie in L2.
double seconds_of(const Product& product) {
    const auto [matrices, rows, terms, columns] = product;
    const auto row_bytes = double(matrices * terms * element_bytes);
    double seconds = 0;
    for (const KernelRun& run : kernel_runs(rows)) {
        const int64_t round = ANE_CORE_COUNT * run.interleave;
        const Task pass = {.work = Convolution{},
                           .sources = {matrices_of(matrices, terms, columns)},
                           .result = matrices_of(matrices, std::min(round, run.count), columns)};
        seconds +=
            copy_seconds(matrices_of(matrices, run.count, terms), row_bytes * double(run.count)) +
            double(ceil_div(run.count, round)) * seconds_of(pass, row_bytes * double(round));
    }
    return seconds;
}

} // namespace

std::vector<KernelRun> kernel_runs(int64_t rows) {
    std::vector<KernelRun> runs;
    int64_t done = 0;
    for (int64_t interleave = max_kernel_interleave; done < rows; interleave /= 2) {
        const int64_t count =
            align_down(rows - done, interleave > 1 ? ANE_CORE_COUNT * interleave : 1);
        if (count > 0)
            runs.push_back({done, count, interleave});
        done += count;
    }
    return runs;
}

bool is_better_transposed(const Shape& left, const Shape& right, const Shape& result) {
    const int64_t rows = left.end()[-2];
    const int64_t terms = left.back();
    const int64_t columns = right.back();
    const int64_t matrices = graph::element_count(result) / (rows * columns);
    const double transposing = copy_seconds(matrices_of(matrices, rows, terms), 0) +
                               copy_seconds(matrices_of(matrices, columns, rows), 0);
    return columns < rows && seconds_of({matrices, columns, terms, rows}) + transposing <
                                 seconds_of({matrices, rows, terms, columns});
}

} // namespace ane::lower
