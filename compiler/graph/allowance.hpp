// SPDX-License-Identifier: MIT
// Keeps the memory and time that compiling takes in proportion to the model's files, so that a
// small one cannot ask for unbounded amounts of either.
#pragma once

#include <cstdint>
#include <memory>

namespace ane::graph {

struct Amounts {
    int64_t bytes = 0; ///< Of the constants that exist at one time.
    int64_t steps = 0; ///< A step is about the work of reading or writing one element.
};

/// What a model may take whose files, with the values that the caller fixes, have this size.
Amounts allowed_for(int64_t given_bytes);

struct Account;

/// While one lasts, the rest of this header counts against it on its thread, and throws InputError
/// past it. With none, nothing is counted. One that is made inside another has no effect.
class Allowance {
public:
    explicit Allowance(Amounts amounts);
    Allowance(const Allowance&) = delete;
    Allowance& operator=(const Allowance&) = delete;
    ~Allowance();

    /// Starts the count afresh, to compile the same model once more.
    static void renew();

private:
    bool outermost_;
};

void spend(int64_t steps);

/// Counts memory until the allowance ends.
void retain(int64_t bytes);

/// Counts memory for as long as it lasts. It may end on any thread.
class Lease {
public:
    explicit Lease(int64_t bytes);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

private:
    std::shared_ptr<Account> account_;
    int64_t bytes_;
};

/// Throws InputError unless a lease of this size would succeed.
void check_room(int64_t bytes);

/// Shares `contents`, which count as `bytes` until their last user has gone.
template <typename T>
std::shared_ptr<const T> leased(T contents, int64_t bytes) {
    struct Leased {
        Leased(T given, int64_t size) : lease(size), contents(std::move(given)) {}
        Lease lease;
        T contents;
    };
    const auto both = std::make_shared<const Leased>(std::move(contents), bytes);
    return {both, &both->contents};
}

} // namespace ane::graph
