// SPDX-License-Identifier: MIT
#include "compiler/lower/kernel_side.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/limits.hpp"

namespace ane::lower {

using namespace target;
using graph::Shape;

namespace {

/// The cores take this many columns at a time, however few there are.
constexpr int64_t unit_columns = 128;

struct Product {
    int64_t matrices;
    int64_t rows; ///< Of the kernel.
    int64_t terms;
    int64_t columns; ///< Of the source.
};

double seconds_of(const Product& product) {
    double seconds = 0;
    for (const KernelRun& run : kernel_runs(product.rows)) {
        const auto row_weights = double(product.matrices * product.terms);
        const int64_t round = ANE_CORE_COUNT * run.interleave;
        const int64_t passes = ceil_div(run.count, round);
        const double bytes = row_weights * double(run.count * element_bytes);
        const double multiply_adds =
            row_weights * double(round * align_up(product.columns, unit_columns));
        seconds += modelled_seconds(0, bytes) +
                   double(passes) * modelled_seconds(multiply_adds, bytes / double(passes));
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
    const double transposing = modelled_seconds(0, 0) * 2;
    return columns < rows && seconds_of({matrices, columns, terms, rows}) + transposing <
                                 seconds_of({matrices, rows, terms, columns});
}

} // namespace ane::lower
