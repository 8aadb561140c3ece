// SPDX-License-Identifier: MIT
// The C functions for the version, errors and elements.
#include "compiler/support/printable.hpp"
#include "libane/api/boundary.hpp"
#include "libane/runtime/elements.hpp"

using namespace ane;
using namespace ane::api;

namespace {

struct Failure {
    ane_error_kind kind;
    std::string message;
};

/// For when there is no memory to describe a failure in. Its message is short enough to need none.
Failure out_of_memory = {ANE_ERROR_SYSTEM, "out of memory"};

const Failure* failure(const ane_error* error) {
    return reinterpret_cast<const Failure*>(error);
}

} // namespace

const char* ane_version() {
    return ANE_VERSION;
}

ane_error* ane_error_create(ane_error_kind kind, const char* message) {
    try {
        return reinterpret_cast<ane_error*>(new Failure{kind, printable(message ? message : "")});
    } catch (const std::bad_alloc&) {
        return reinterpret_cast<ane_error*>(&out_of_memory);
    }
}

ane_error_kind ane_error_get_kind(const ane_error* error) {
    return error ? failure(error)->kind : 0;
}

const char* ane_error_get_message(const ane_error* error) {
    return error ? failure(error)->message.c_str() : "";
}

void ane_error_release(ane_error* error) {
    if (failure(error) != &out_of_memory)
        delete failure(error);
}

size_t ane_type_size(ane_type type) {
    const auto found = find_type(type);
    return found ? graph::element_bytes(*found) : 0;
}

const char* ane_type_name(ane_type type) {
    const auto found = find_type(type);
    return found ? graph::type_name(*found).data() : nullptr; // Each views a whole literal.
}

ane_error* ane_convert(ane_type from_type, const void* from, ane_type to_type, void* to,
                       size_t count) {
    return guard([&] {
        runtime::convert({element_type(from_type), bytes_at(from, count).data(), count},
                         {element_type(to_type), bytes_at(to, count).data(), count});
    });
}
