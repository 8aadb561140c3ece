// SPDX-License-Identifier: MIT
// What the C functions of both libraries have in common: handles, sized structures, and turning
// exceptions into errors.
#pragma once

#include "compiler/graph/tensor.hpp"
#include "libane/runtime/misuse.hpp"

#include <ane/ane.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace ane::api {

/// Runs `action`. No exception gets past it.
template <typename Action>
ane_error* guard(const Action& action) noexcept {
    try {
        action();
        return nullptr;
    } catch (const InputError& error) {
        return ane_error_create(ANE_ERROR_INPUT, error.what());
    } catch (const runtime::BusyError& error) {
        return ane_error_create(ANE_ERROR_BUSY, error.what());
    } catch (const std::runtime_error& error) {
        return ane_error_create(ANE_ERROR_SYSTEM, error.what());
    } catch (const std::bad_alloc&) {
        return ane_error_create(ANE_ERROR_SYSTEM, "out of memory");
    } catch (const std::exception& error) {
        return ane_error_create(ANE_ERROR_INTERNAL, error.what());
    } catch (...) {
        return ane_error_create(ANE_ERROR_INTERNAL, "an unknown exception");
    }
}

template <typename T>
T* required(T* pointer, const char* name) {
    if (!pointer)
        throw InputError("the argument `{}` is NULL", name);
    return pointer;
}

template <typename Void>
auto bytes_at(Void* data, size_t size) {
    using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
    return std::span<Byte>(static_cast<Byte*>(size > 0 ? required(data, "data") : data), size);
}

/// The public structures stay undefined, as the driver's code in this library uses some of their
/// names. Each specialisation gives the `Object` that a handle really points to, and its `name`.
template <typename Handle>
struct Behind;

template <typename Handle>
auto& object(Handle* handle) {
    using Kind = Behind<std::remove_const_t<Handle>>;
    using Object = std::conditional_t<std::is_const_v<Handle>, const typename Kind::Object,
                                      typename Kind::Object>;
    return *reinterpret_cast<Object*>(required(handle, Kind::name));
}

/// Makes a handle from what `make` returns. It is NULL after a failure.
template <typename Handle, typename Make>
ane_error* create(Handle** out, const Make& make) noexcept {
    return guard([&] {
        *required(out, Behind<Handle>::name) = nullptr;
        // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guard() handles it.
        *out = reinterpret_cast<Handle*>(new typename Behind<Handle>::Object(make()));
    });
}

template <typename Handle>
void release(Handle* handle) noexcept {
    delete reinterpret_cast<typename Behind<Handle>::Object*>(handle);
}

template <typename Sized>
size_t size_of(const Sized* structure) {
    constexpr size_t beyond_reason = 4096;
    const size_t size = required(structure, "structure")->size;
    if (size < sizeof structure->size || size > beyond_reason)
        throw InputError("a structure's `size` is {}; initialise it with ANE_SIZED", size);
    return size;
}

/// Reads a structure from a caller that may be older or newer than the library.
template <typename Sized>
Sized read_sized(const Sized* given) {
    Sized ours = {};
    if (!given)
        return ours;
    const auto bytes = bytes_at<const void>(given, size_of(given));
    const size_t known = std::min(bytes.size(), sizeof ours);
    if (std::ranges::any_of(bytes.subspan(known), [](std::byte b) { return b != std::byte{0}; }))
        throw InputError("an option is set that this version does not know; upgrade libane");
    std::memcpy(&ours, given, known);
    return ours;
}

/// Fills as much as the caller has room for, and zeroes what only the caller knows of.
template <typename Sized>
void write_sized(Sized* room, Sized ours) {
    ours.size = size_of(room);
    std::memset(room, 0, ours.size);
    std::memcpy(room, &ours, std::min(ours.size, sizeof ours));
}

inline const char* text_or_null(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

/// In the order of graph::ElementType.
constexpr auto public_types =
    std::to_array<ane_type>({ANE_TYPE_FLOAT32, ANE_TYPE_FLOAT16, ANE_TYPE_FLOAT64, ANE_TYPE_INT8,
                             ANE_TYPE_UINT8, ANE_TYPE_INT16, ANE_TYPE_UINT16, ANE_TYPE_INT32,
                             ANE_TYPE_UINT32, ANE_TYPE_INT64, ANE_TYPE_UINT64, ANE_TYPE_BOOL});

inline ane_type public_type(graph::ElementType type) {
    return public_types.at(static_cast<size_t>(type));
}

inline std::optional<graph::ElementType> find_type(uint64_t type) {
    const auto* found = std::ranges::find(public_types, type);
    if (found == public_types.end())
        return std::nullopt;
    return static_cast<graph::ElementType>(found - public_types.begin());
}

inline graph::ElementType element_type(uint64_t type) {
    const auto found = find_type(type);
    if (!found)
        throw InputError("{} is not an ane_type", type);
    return *found;
}

} // namespace ane::api
