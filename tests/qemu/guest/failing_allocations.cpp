// SPDX-License-Identifier: MIT
#include "tests/qemu/guest/failing_allocations.hpp"

#include "tests/support/unit.hpp"

namespace node {
namespace {

const std::string slabs = "/sys/kernel/debug/failslab/";
const std::string pages = "/sys/kernel/debug/fail_page_alloc/";

/// The kernel counts down from this.
constexpr uint64_t allowance = 1'000'000'000;

uint64_t failed(const std::string& kind) {
    return allowance - std::stoull(read_file(kind + "times"));
}

} // namespace

void prepare_allocation_failures() {
    for (const std::string& kind : {slabs, pages}) {
        write_file(kind + "verbose", "0");
        write_file(kind + "ignore-gfp-wait", "N");
        write_file(kind + "times", std::to_string(allowance));
    }
    write_file(pages + "ignore-gfp-highmem", "N");
    write_file(pages + "min-order", "0");
}

uint64_t failed_slab_allocations() {
    return failed(slabs);
}

uint64_t failed_page_allocations() {
    return failed(pages);
}

bool FailingAllocations::fail_in(uint32_t nth, const std::function<void()>& call) const {
    const std::string text = std::to_string(nth);
    assert_true(pwrite(control_.get(), text.data(), text.size(), 0) > 0);
    call();
    char left = 0;
    assert_int_equal(pread(control_.get(), &left, 1, 0), 1);
    assert_int_equal(pwrite(control_.get(), "0", 1, 0), 1);
    return left == '0';
}

} // namespace node
