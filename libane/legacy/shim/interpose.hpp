// SPDX-License-Identifier: MIT
// Replacing functions of the C library, and calling those that were replaced.
#pragma once

#include <dlfcn.h>

#include <atomic>

static_assert(sizeof(long) == 8, "each *64 function is taken to be the same as its plain form");

/// Begins the definition of the C function `symbol`, which is called `name` here. Its own name is
/// of no use, as the system's headers redirect it or define it inline.
#define INTERPOSE(symbol, Result, name, parameters)                                                \
    extern "C" [[gnu::visibility("default")]] Result name parameters __asm__(symbol);              \
    Result name parameters

/// Exports the function `original`, called `name` in this file, as `symbol` too.
#define INTERPOSE_ALIAS(symbol, original, name)                                                    \
    extern "C" [[gnu::visibility("default"),                                                       \
                 gnu::alias(original)]] decltype(name) name##_alias __asm__(symbol)

namespace ane::shim {

template <typename Signature>
class Next;

/// The definition that the program would have had without the shim. It is found at its first call,
/// which may come before any constructor has run.
template <typename Result, typename... Args>
class Next<Result(Args...)> {
public:
    constexpr explicit Next(const char* symbol) : symbol_(symbol) {}

    Result operator()(Args... args) {
        return reinterpret_cast<Result (*)(Args...)>(find())(args...);
    }

    /// For a function whose last arguments are declared as `...`, after these.
    template <typename... Fixed>
    Result variadic(Args... args) {
        return reinterpret_cast<Result (*)(Fixed..., ...)>(find())(args...);
    }

private:
    void* find() {
        if (!address_)
            address_ = ::dlsym(RTLD_NEXT, symbol_);
        return address_;
    }

    const char* symbol_;
    std::atomic<void*> address_ = nullptr;
};

} // namespace ane::shim
