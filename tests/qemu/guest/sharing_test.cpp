// SPDX-License-Identifier: MIT
// Buffers and fences that cross to and from other drivers.
#include "tests/qemu/guest/node.hpp"

#include <sys/mman.h>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

Buffer map_file(const node::FileDescriptor& file, size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return {0, {static_cast<uint16_t*>(memory), bytes / sizeof(uint16_t)}};
}

} // namespace

TEST(sharing_a_job_reads_and_writes_another_drivers_buffer) {
    constexpr size_t bytes = size_t{64} * ANE_PAGE_BYTES, last_row = bytes - sample::row_bytes;
    const node::Udmabuf foreign = node::udmabuf(bytes);
    const Buffer memory = map_file(foreign.memory, bytes);
    memory.fill(7);

    Client client;
    const Buffer imported = {node::import_buffer(client, foreign.buffer)};
    Job job = copy_job(client.program(), imported, imported);
    job.bindings[1].offset = last_row;
    assert_true(client.run(client.context(), {job}) == Errors{0});
    assert_true(memory.starts_like({0, memory.values.last(sample::row_bytes / sizeof(uint16_t))}));
    assert_true(client.map(imported.handle, bytes).starts_like(memory));
}

TEST(sharing_an_exported_buffer_outlives_its_file) {
    drm_prime_handle args = {.flags = DRM_CLOEXEC | DRM_RDWR};
    {
        Copier copier;
        args.handle = copier.to.handle;
        assert_int_equal(copier.call(DRM_IOCTL_PRIME_HANDLE_TO_FD, args), 0);
        assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    }
    assert_true(map_file({args.fd, "dma-buf"}, ANE_PAGE_BYTES).starts_like(Copier().from));
}

TEST(sharing_a_job_waits_for_another_drivers_fence_and_holds_up_no_other_context) {
    const node::Gate gate;
    Copier copier;
    const Job other = copy_job(copier.job.program, copier.from, copier.buffer());
    copier.job.in = {{gate.import_into(copier)}};
    copier.job.out = {{copier.sync_object()}};
    copier.submit(copier.queue, {copier.job});

    assert_true(copier.run(copier.context(), {other}) == Errors{0});
    assert_int_equal(copier.status(copier.queue, 1).state, DRM_ANE_JOB_PENDING);
    assert_false(copier.to.starts_like(copier.from));
    gate.open();
    assert_int_equal(copier.wait(copier.job.out[0].handle), 0);
    assert_true(copier.to.starts_like(copier.from));
}
