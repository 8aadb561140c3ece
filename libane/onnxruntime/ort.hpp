// SPDX-License-Identifier: MIT
// ONNX Runtime's C API, with exceptions. Its C++ wrappers may call functions that are as new as
// the headers, which would tie the plugin to the version that it was built against.
#pragma once

#include <ane/ane.hpp>
#include <fmt/format.h>
#include <onnxruntime_c_api.h>

namespace ane::ort {

/// ONNX Runtime 1.24, the first that tells a scalar from a tensor of unknown rank.
constexpr uint32_t api_version = 24;
constexpr const char* provider_name = "AneExecutionProvider";

/// Set when the library is registered.
inline const OrtApi* api = nullptr;
inline std::string_view runtime_version;

inline void check(OrtStatus* status) {
    const std::unique_ptr<OrtStatus, void (*)(OrtStatus*)> owned(status, api->ReleaseStatus);
    if (status)
        throw Error(ANE_ERROR_SYSTEM, api->GetErrorMessage(status));
}

/// Runs `action`. No exception gets past it.
template <typename Action>
OrtStatus* guard(const Action& action) noexcept {
    try {
        action();
        return nullptr;
    } catch (const Error& error) {
        return api->CreateStatus(error.kind() == ANE_ERROR_INPUT ? ORT_INVALID_ARGUMENT : ORT_FAIL,
                                 error.what());
    } catch (const std::exception& error) {
        return api->CreateStatus(ORT_FAIL, error.what());
    }
}

/// Calls a function whose last argument is its result.
template <typename Result, typename Function, typename... Arguments>
Result get(Function function, Arguments... arguments) {
    Result result = {};
    check(function(arguments..., &result));
    return result;
}

/// Likewise, for a result that the caller releases.
template <typename Object, typename Function, typename... Arguments>
auto take(void (*release)(Object*), Function function, Arguments... arguments) {
    return std::unique_ptr<Object, void (*)(Object*)>(get<Object*>(function, arguments...),
                                                      release);
}

/// Calls a pair of functions, of which one counts the items and the other lists them.
template <typename Item, typename Count, typename Fill, typename Owner>
std::vector<Item> list(Count count, Fill fill, Owner owner) {
    std::vector<Item> items(get<size_t>(count, owner));
    if (!items.empty())
        check(fill(owner, items.data(), items.size()));
    return items;
}

/// A dense array that belongs to ONNX Runtime.
struct Tensor {
    Tensor() = default;
    explicit Tensor(const OrtValue* value) {
        const auto info =
            take(api->ReleaseTensorTypeAndShapeInfo, api->GetTensorTypeAndShape, value);
        type = get<ONNXTensorElementDataType>(api->GetTensorElementType, info.get());
        shape = list<int64_t>(api->GetDimensionsCount, api->GetDimensions, info.get());
        bytes = {static_cast<const char*>(get<const void*>(api->GetTensorData, value)),
                 get<size_t>(api->GetTensorSizeInBytes, value)};
    }

    ane_type type = 0;
    Shape shape;
    std::string_view bytes;
};

} // namespace ane::ort
