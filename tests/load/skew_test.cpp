// SPDX-License-Identifier: MIT
// The library and the workload on a driver that is one minor version newer or older.
#include "kernel/userspace/ane_core.hpp"
#include "libane/api/handles.hpp"
#include "tests/load/models.hpp"

#include <list>

#include "tests/support/unit.hpp"

using namespace load;
using ane::transport::Transport;

namespace {

constexpr uint32_t added_bytes = 16;

constexpr unsigned long resized(unsigned long request, size_t size) {
    return _IOC(_IOC_DIR(request), _IOC_TYPE(request), _IOC_NR(request), size);
}

/// To a newer driver the caller's structures are short, and to an older one they are long.
class OtherVersion final : public Transport {
public:
    enum Age { Older = -1, Newer = 1 };

    explicit OtherVersion(Age age) : age_(age) {}

    int ioctl(unsigned long request, void* argument) override {
        const int error =
            age_ == Newer ? shortened(request, argument) : lengthened(request, argument);
        if (error == 0 && request == DRM_IOCTL_VERSION)
            static_cast<drm_version*>(argument)->version_minor += age_;
        if (error == 0 && request == DRM_IOCTL_ANE_QUERY)
            restate(*static_cast<drm_ane_query*>(argument));
        return error;
    }
    void* mmap(size_t bytes, uint64_t offset) override { return mock_->mmap(bytes, offset); }
    void munmap(void* address, size_t bytes) override { mock_->munmap(address, bytes); }
    std::string diagnosis() const override { return mock_->diagnosis(); }

private:
    /// The word of padding at a structure's end stands for a member that the caller does not know.
    int shortened(unsigned long request, void* argument) {
        const bool ends_in_padding =
            request == DRM_IOCTL_ANE_CONTEXT_CREATE || request == DRM_IOCTL_ANE_CONTEXT_DESTROY ||
            request == DRM_IOCTL_ANE_PROGRAM_CREATE || request == DRM_IOCTL_ANE_PROGRAM_DESTROY;
        const size_t size = _IOC_SIZE(request) - (ends_in_padding ? sizeof(uint32_t) : 0);
        return mock_->ioctl(resized(request, size), argument);
    }

    int lengthened(unsigned long request, void* argument) {
        const size_t size = _IOC_SIZE(request);
        std::list<std::vector<std::byte>> storage;
        const auto widen = [&](drm_ane_array& array) {
            const size_t stride = array.stride + added_bytes;
            std::byte* wide = storage.emplace_back(array.count * stride).data();
            for (size_t i = 0; i < array.count; ++i)
                std::memcpy(wide + i * stride,
                            reinterpret_cast<void*>(array.pointer + i * array.stride),
                            array.stride);
            array.stride = stride;
            array.pointer = reinterpret_cast<uintptr_t>(wide);
        };

        std::byte* longer = storage.emplace_back(size + added_bytes).data();
        std::memcpy(longer, argument, size);
        auto* const submit = reinterpret_cast<drm_ane_job_submit*>(longer);
        if (request == DRM_IOCTL_ANE_JOB_SUBMIT) {
            widen(submit->jobs);
            for (size_t i = 0; i < submit->jobs.count; ++i) {
                auto* job =
                    reinterpret_cast<drm_ane_job*>(submit->jobs.pointer + i * submit->jobs.stride);
                for (drm_ane_array* array : {&job->bindings, &job->in_syncs, &job->out_syncs})
                    widen(*array);
            }
        }
        const int error = mock_->ioctl(resized(request, size + added_bytes), longer);
        if (request == DRM_IOCTL_ANE_JOB_SUBMIT)
            submit->jobs = static_cast<drm_ane_job_submit*>(argument)->jobs;
        std::memcpy(argument, longer, size);
        return error;
    }

    /// Version 1.1 knew nothing from `max_buffer_bytes` on. Both callers offer room for all of 1.2.
    void restate(drm_ane_query& query) const {
        constexpr size_t old_size = offsetof(drm_ane_device_info, max_buffer_bytes);
        if (age_ == Older && query.pointer != 0)
            std::memset(reinterpret_cast<void*>(query.pointer + old_size), 0,
                        query.size - old_size);
        query.size = age_ == Older ? old_size : query.size + added_bytes;
    }

    Age age_;
    std::unique_ptr<Transport> mock_ = ane::transport::open_mock(1);
};

} // namespace

TEST(version_skew_the_library_works_on_a_newer_and_an_older_driver) {
    for (const OtherVersion::Age age : {OtherVersion::Older, OtherVersion::Newer}) {
        const ane::Device device("mock", 1);
        ane::api::object(device.get()) = std::make_shared<ane::runtime::Device>(
            std::make_unique<OtherVersion>(age), ane::runtime::DeviceDescription{"skewed"}, 1);
        assert_false(ane::api::object(device.get())->has_old_driver());
        unit::assert_contains(error_of([&] { Model(device, "hanging").run(0); }), "skewed");
        for (const char* name : {"relu", "shuffle", "accumulate"})
            Model(device, name).run(1);
    }
}

TEST(version_skew_the_workload_runs_with_shorter_and_longer_structures) {
    for (const OtherVersion::Age age : {OtherVersion::Older, OtherVersion::Newer}) {
        Tally tally;
        run_client([&] { return std::make_unique<OtherVersion>(age); },
                   {.jobs = 300, .hang_rate = 30, .abandon_rate = 10}, tally);
        assert_true(tally.right > 0 && tally.hung > 0);
    }
}
