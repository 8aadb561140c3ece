// SPDX-License-Identifier: MIT
#include "compiler/graph/allowance.hpp"

#include "compiler/support/error.hpp"

#include <algorithm>
#include <atomic>

namespace ane::graph {

struct Account {
    Amounts allowed;
    int64_t steps = 0;
    std::atomic<int64_t> bytes = 0;
};

namespace {

thread_local std::shared_ptr<Account> current;

std::shared_ptr<Account> open_account(Amounts amounts) {
    auto account = std::make_shared<Account>();
    account->allowed = amounts;
    return account;
}

} // namespace

Amounts allowed_for(int64_t given_bytes) {
    // The factors leave room for 2-bit weights, which are widened to 64 bits and then to floats.
    const int64_t given = std::min(given_bytes, int64_t{1} << 48);
    return {.bytes = (int64_t{2} << 30) + 128 * given, .steps = (int64_t{1} << 31) + 512 * given};
}

Allowance::Allowance(Amounts amounts) : outermost_(!current) {
    if (outermost_)
        current = open_account(amounts);
}

Allowance::~Allowance() {
    if (outermost_)
        current.reset();
}

void Allowance::renew() {
    if (current)
        current = open_account(current->allowed);
}

void spend(int64_t steps) {
    if (!current)
        return;
    if (steps > current->allowed.steps - current->steps)
        throw InputError("the model takes too much work to compile: the limit for a file of its "
                         "size is {} steps; shorten its loops, or store the constants that it "
                         "computes",
                         current->allowed.steps);
    current->steps += steps;
}

void check_room(int64_t bytes) {
    if (current && bytes > current->allowed.bytes - current->bytes)
        throw InputError("the model's constants take too much memory: the limit for a file of its "
                         "size is {} MiB; make them smaller, or store them in the model",
                         current->allowed.bytes >> 20);
}

void retain(int64_t bytes) {
    check_room(bytes);
    if (current)
        current->bytes += bytes;
}

Lease::Lease(int64_t bytes) : account_(current), bytes_(bytes) {
    retain(bytes);
}

Lease::~Lease() {
    if (account_)
        account_->bytes -= bytes_;
}

} // namespace ane::graph
