// SPDX-License-Identifier: MIT
// What libane's handles point to.
#pragma once

#include "libane/api/boundary.hpp"
#include "libane/runtime/instance.hpp"

#include <map>

namespace ane::api {

template <>
struct Behind<ane_device> {
    using Object = std::shared_ptr<runtime::Device>;
    static constexpr const char* name = "device";
};

template <>
struct Behind<ane_device_list> {
    using Object = std::vector<runtime::DeviceDescription>;
    static constexpr const char* name = "list";
};

template <>
struct Behind<ane_buffer> {
    using Object = std::shared_ptr<runtime::Buffer>;
    static constexpr const char* name = "buffer";
};

/// A program, and the C arrays that describe it.
struct DescribedProgram {
    struct Walk {
        std::vector<int64_t> sizes;
        std::vector<int64_t> strides;
    };

    explicit DescribedProgram(std::shared_ptr<const runtime::LoadedProgram> program);

    std::shared_ptr<const runtime::LoadedProgram> loaded;
    std::vector<std::string> printable_warnings;
    std::vector<const char*> warnings;
    std::map<const program::Placement*, Walk> walks;
};

template <>
struct Behind<ane_program> {
    using Object = DescribedProgram;
    static constexpr const char* name = "program";
};

template <>
struct Behind<ane_instance> {
    using Object = runtime::Instance;
    static constexpr const char* name = "instance";
};

template <>
struct Behind<ane_fence> {
    using Object = runtime::Fence;
    static constexpr const char* name = "fence";
};

} // namespace ane::api
