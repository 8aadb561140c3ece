// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include "libane/transport/mock/file.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "tests/support/unit.hpp"

namespace uapi {
namespace {

constexpr size_t row_values = sample::row_bytes / sizeof(uint16_t);

std::string device_name() {
    const char* name = std::getenv("ANE_DEVICE");
    return name && *name ? name : "mock";
}

std::vector<drm_ane_job> args_of(const std::vector<Job>& jobs) {
    std::vector<drm_ane_job> args(jobs.size());
    std::ranges::transform(jobs, args.begin(), &Job::args);
    return args;
}

} // namespace

void Buffer::fill(uint16_t seed) const {
    std::iota(values.begin(), values.begin() + row_values, 0x3c00 + seed);
}

bool Buffer::starts_like(const Buffer& other) const {
    return std::ranges::equal(values.first(row_values), other.values.first(row_values));
}

drm_ane_job Job::args() const {
    return {program, 0, array_of(bindings), array_of(in), array_of(out)};
}

Job copy_job(uint32_t program, const Buffer& from, const Buffer& to) {
    return {.program = program,
            .bindings = {{sample::source_bar, from.handle, 0, sample::row_bytes},
                         {sample::result_bar, to.handle, 0, sample::row_bytes}}};
}

drm_ane_program_create program_args(const sample::TaskStream& stream) {
    return {.descriptors = pointer_to(stream.bytes.data()),
            .size = static_cast<uint32_t>(stream.bytes.size()),
            .first_task_size = stream.first_task_bytes,
            .task_count = stream.task_count};
}

bool testing_the_mock() {
    return device_name() == "mock";
}

Client::Client(std::string_view mock_switches)
    : device(testing_the_mock() ? ane::transport::open_mock(2, mock_switches)
                                : ane::transport::open_node(device_name())) {}

Client::~Client() {
    for (const std::span<uint16_t> mapping : mappings_)
        device->munmap(mapping.data(), mapping.size_bytes());
}

drm_ane_device_info Client::info() {
    drm_ane_device_info info = {};
    drm_ane_query args = {DRM_ANE_QUERY_DEVICE, sizeof info, pointer_to(&info)};
    assert_int_equal(call(DRM_IOCTL_ANE_QUERY, args), 0);
    return info;
}

Buffer Client::buffer(uint64_t bytes) {
    drm_ane_bo_create args = {.size = bytes};
    assert_int_equal(call(DRM_IOCTL_ANE_BO_CREATE, args), 0);
    return map(args.handle, args.size);
}

Buffer Client::map(uint32_t handle, size_t bytes) {
    drm_ane_bo_mmap_offset args = {.handle = handle};
    assert_int_equal(call(DRM_IOCTL_ANE_BO_MMAP_OFFSET, args), 0);
    auto* values = static_cast<uint16_t*>(device->mmap(bytes, args.offset));
    assert_non_null(values);
    return {handle, mappings_.emplace_back(values, bytes / sizeof(uint16_t))};
}

uint32_t Client::context(int32_t priority) {
    drm_ane_context_create args = {.priority = priority};
    assert_int_equal(call(DRM_IOCTL_ANE_CONTEXT_CREATE, args), 0);
    return args.handle;
}

uint32_t Client::program(const std::vector<sample::Descriptor>& tasks) {
    const sample::TaskStream stream = sample::chain(tasks);
    drm_ane_program_create args = program_args(stream);
    assert_int_equal(call(DRM_IOCTL_ANE_PROGRAM_CREATE, args), 0);
    return args.handle;
}

uint32_t Client::slow_program() {
    return program(std::vector(5000, sample::copy_task()));
}

uint32_t Client::sync_object(uint32_t flags) {
    drm_syncobj_create args = {.flags = flags};
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_CREATE, args), 0);
    return args.handle;
}

int Client::try_submit(uint32_t context, const std::vector<drm_ane_job>& jobs) {
    return call(DRM_IOCTL_ANE_JOB_SUBMIT, drm_ane_job_submit{context, 0, array_of(jobs)});
}

uint64_t Client::submit(uint32_t context, const std::vector<Job>& jobs) {
    const std::vector<drm_ane_job> array = args_of(jobs);
    drm_ane_job_submit args = {context, 0, array_of(array)};
    assert_int_equal(call(DRM_IOCTL_ANE_JOB_SUBMIT, args), 0);
    return args.first_job;
}

std::vector<int> Client::run(uint32_t context, std::vector<Job> jobs) {
    const uint32_t done = sync_object();
    jobs.back().out.push_back({done});
    const uint64_t first = submit(context, jobs);
    assert_int_equal(wait(done), 0);

    std::vector<int> errors;
    for (uint64_t job = first; job < first + jobs.size(); ++job) {
        assert_int_equal(status(context, job).state, DRM_ANE_JOB_ENDED);
        errors.push_back(status(context, job).error);
    }
    return errors;
}

drm_ane_job_status Client::status(uint32_t context, uint64_t job) {
    drm_ane_job_status args = {.context = context, .job = job};
    assert_int_equal(call(DRM_IOCTL_ANE_JOB_STATUS, args), 0);
    return args;
}

int Client::wait(uint32_t sync_object, uint64_t point, uint32_t flags, int64_t deadline) {
    return call(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT,
                drm_syncobj_timeline_wait{pointer_to(&sync_object), pointer_to(&point), deadline, 1,
                                          flags});
}

int Client::export_sync_file(uint32_t sync_object) {
    drm_syncobj_handle args = {sync_object, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    const int error = call(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, args);
    return error ? error : args.fd;
}

ane::transport::MockFile* Client::mock_file() const {
    return dynamic_cast<ane::transport::MockFile*>(device.get());
}

void Client::allow_jobs(uint64_t count) {
    if (mock_file())
        mock_file()->allow_jobs(count);
}

void Client::assert_held(uint32_t sync_object, uint64_t point) {
    if (mock_file())
        assert_int_equal(wait(sync_object, point, 0, 0), -ETIME);
}

} // namespace uapi
