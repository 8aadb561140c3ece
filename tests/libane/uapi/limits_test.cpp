// SPDX-License-Identifier: MIT
// What one file may hold. Each case fills a quota, is refused, and finds room again.
#include "libane/runtime/device.hpp"
#include "tests/qemu/guest/node.hpp"

#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <array>
#include <optional>

#include "tests/support/unit.hpp"

using namespace uapi;
using ane::transport::FileDescriptor;

namespace {

/// A client's file, with no more to say of a refusal than a node has.
class Borrowed final : public ane::transport::Transport {
public:
    explicit Borrowed(Client& client) : file_(*client.device) {}

    int ioctl(unsigned long request, void* args) override { return file_.ioctl(request, args); }
    void* mmap(size_t bytes, uint64_t offset) override { return file_.mmap(bytes, offset); }
    void munmap(void* address, size_t bytes) override { file_.munmap(address, bytes); }
    std::string diagnosis() const override { return {}; }

private:
    Transport& file_;
};

/// The call fails with `error`, and the library's message for it names the `limit`.
template <typename Args>
void assert_refused(Client& client, unsigned long request, Args args, int error,
                    const std::string& limit) {
    assert_int_equal(client.call(request, Args(args)), error);
    const ane::runtime::Device device(std::make_unique<Borrowed>(client), {"device"}, 1);
    unit::assert_contains(unit::thrown_by([&] { device.call(request, &args, "go on"); }),
                          "the limit is " + limit);
}

FileDescriptor sealed_memory(size_t bytes) {
    FileDescriptor memory(memfd_create("foreign", MFD_ALLOW_SEALING), "memfd_create");
    assert_int_equal(ftruncate(memory.get(), static_cast<off_t>(bytes)), 0);
    assert_int_equal(fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK), 0);
    return memory;
}

/// A new buffer to import. On a node all have the pages of `memory`; the mock's are never touched.
FileDescriptor foreign_buffer(const FileDescriptor& memory, size_t bytes) {
    if (testing_the_mock())
        return sealed_memory(bytes);
    udmabuf_create args = {.memfd = static_cast<uint32_t>(memory.get()), .size = bytes};
    return {ioctl(node::open_file("/dev/udmabuf").get(), UDMABUF_CREATE, &args), "udmabuf"};
}

} // namespace

TEST(limits_are_reported_after_what_version_1_1_knew) {
    Client client;
    drm_version version = {};
    assert_int_equal(client.call(DRM_IOCTL_VERSION, version), 0);
    assert_true(version.version_minor >= 2);

    constexpr uint32_t old_size = 64;
    drm_ane_device_info old = {.max_buffer_bytes = 7};
    assert_int_equal(client.call(DRM_IOCTL_ANE_QUERY, drm_ane_query{0, old_size, pointer_to(&old)}),
                     0);
    const drm_ane_device_info info = client.info();
    assert_memory_equal(&old, &info, old_size);
    assert_int_equal(old.max_buffer_bytes, 7);
    assert_int_equal(info.max_buffer_bytes, info.address_space_size);
    assert_true(info.max_program_bytes > info.max_program_size);
    assert_true(info.max_pending_jobs > info.max_submit_jobs);
}

TEST(limits_buffers_count_until_their_memory_is_free) {
    Client client;
    const Buffer held = client.buffer(1 << 20);
    const drm_ane_bo_create rest = {client.info().max_buffer_bytes - held.values.size_bytes() + 1};
    assert_refused(client, DRM_IOCTL_ANE_BO_CREATE, rest, -ENOSPC, "3583 MiB of buffers");

    // The address space is now empty, but the test still maps the buffer. The mock cannot tell.
    assert_int_equal(client.call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{held.handle}), 0);
    assert_int_equal(client.call(DRM_IOCTL_ANE_BO_CREATE, drm_ane_bo_create(rest)),
                     testing_the_mock() ? 0 : -ENOSPC);
}

TEST(limits_imports) {
    constexpr size_t bytes = 32 << 20;
    Client client;
    const FileDescriptor memory = sealed_memory(bytes);
    uint32_t last = 0;
    for (uint64_t left = client.info().max_import_bytes; left > 0; left -= bytes)
        last = node::import_buffer(client, foreign_buffer(memory, bytes));

    const FileDescriptor page = foreign_buffer(memory, ANE_PAGE_BYTES);
    assert_refused(client, DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle{.fd = page.get()},
                   -EDQUOT, "2048 MiB of imported buffers");
    client.buffer();
    Client other;
    node::import_buffer(other, page);
    assert_int_equal(client.call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{last}), 0);
    node::import_buffer(client, page);
}

TEST(limits_programs) {
    Client client;
    sample::TaskStream stream = sample::chain({sample::copy_task()});
    drm_ane_program_create largest = program_args(stream);
    largest.size = client.info().max_program_size;
    void* padded = mmap(nullptr, largest.size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(padded, MAP_FAILED);
    std::memcpy(padded, stream.bytes.data(), stream.bytes.size());
    largest.descriptors = pointer_to(padded);

    drm_ane_program_create first = largest;
    assert_int_equal(client.call(DRM_IOCTL_ANE_PROGRAM_CREATE, first), 0);
    assert_refused(client, DRM_IOCTL_ANE_PROGRAM_CREATE, largest, -EDQUOT, "256 MiB of tasks");
    client.program();
    assert_int_equal(
        client.call(DRM_IOCTL_ANE_PROGRAM_DESTROY, drm_ane_program_destroy{first.handle}), 0);

    // A program that fails later has had its room, and gives it back.
    largest.descriptors = 0;
    for (int i = 0; i < 2; ++i)
        assert_int_equal(client.call(DRM_IOCTL_ANE_PROGRAM_CREATE, largest), -EFAULT);
    munmap(padded, largest.size);
}

TEST(limits_unfinished_jobs) {
    // They outlive the file, so that its jobs are cancelled and not run.
    std::array<std::optional<node::Gate>, 2> gates;
    Copier copier;
    copier.hold_engine();
    const auto held_by = [&](std::optional<node::Gate>& gate) {
        Job job = copier.job;
        if (!testing_the_mock())
            job.in = {{gate.emplace().import_into(copier)}};
        return job;
    };
    const drm_ane_device_info info = copier.info();
    Job first = held_by(gates[0]);
    first.out = {{copier.sync_object()}};
    copier.submit(copier.context(), {first});
    copier.submit(copier.queue, {held_by(gates[1])});
    for (uint32_t left = info.max_pending_jobs - 2; left > 0;) {
        const std::vector batch(std::min(left, info.max_submit_jobs), copier.job.args());
        assert_int_equal(copier.try_submit(copier.queue, batch), 0);
        left -= batch.size();
    }

    const std::vector one = {copier.job.args()};
    assert_refused(copier, DRM_IOCTL_ANE_JOB_SUBMIT,
                   drm_ane_job_submit{copier.context(), 0, array_of(one)}, -EDQUOT,
                   "8192 unfinished jobs");
    Copier other;
    assert_true(other.run(other.queue, {other.job}) == Errors{0});

    copier.allow_jobs(1);
    if (gates[0])
        gates[0]->open();
    assert_int_equal(copier.wait(first.out[0].handle), 0);
    assert_int_equal(copier.try_submit(copier.queue, {one[0], one[0]}), -EDQUOT);
    assert_int_equal(copier.submit(copier.queue, {copier.job}), info.max_pending_jobs);
    assert_int_equal(copier.try_submit(copier.queue, one), -EDQUOT);
}

TEST(limits_contexts) {
    Client client;
    const uint32_t first = client.context();
    for (uint32_t left = client.info().max_contexts - 1; left > 0; --left)
        client.context();
    assert_refused(client, DRM_IOCTL_ANE_CONTEXT_CREATE, drm_ane_context_create{}, -ENOSPC,
                   "1024 contexts");
    assert_int_equal(client.call(DRM_IOCTL_ANE_CONTEXT_DESTROY, drm_ane_context_destroy{first}), 0);
    client.context();
}

TEST(limits_sync_objects) {
    Client client;
    const uint32_t first = client.sync_object();
    for (uint32_t left = client.info().max_sync_objects - 1; left > 0; --left)
        client.sync_object();
    assert_refused(client, DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{}, -EDQUOT,
                   "16384 sync objects");
    if (!testing_the_mock()) {
        drm_syncobj_handle shared = {first};
        assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, shared), 0);
        const FileDescriptor file(shared.fd, "sync object");
        assert_int_equal(
            client.call(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, drm_syncobj_handle{.fd = file.get()}),
            -EDQUOT);
    }
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_DESTROY, drm_syncobj_destroy{first}), 0);
    client.sync_object();
}
