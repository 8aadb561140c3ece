// SPDX-License-Identifier: MIT
// The three ioctls of the earlier drivers, used as their programs use them.
#include "tests/libane/uapi/client.hpp"

#include <algorithm>
#include <cstring>

#include "tests/support/unit.hpp"

using namespace uapi;
using namespace sample;

namespace {

/// Written out, since existing programs have these numbers compiled in.
constexpr unsigned long bo_init = 0xc0186441, bo_free = 0xc0086442, submit_request = 0xc0986443;

struct Legacy : Client {
    Legacy() {
        from.fill();
        args.handles[ANE_BAR_TASKS] = tasks.handle;
        args.handles[source_bar] = from.handle;
        args.handles[result_bar] = to.handle;
        args.btsp_handle = bootstrap.handle;
        load(chain({copy_task()}));
    }
    ~Legacy() {
        for (const std::span<uint16_t> mapping : mappings)
            device->munmap(mapping.data(), mapping.size_bytes());
    }

    Buffer allocate(size_t bytes = ANE_PAGE_BYTES) {
        drm_ane_legacy_bo_init init = {.size = bytes};
        assert_int_equal(call(bo_init, init), 0);
        auto* values = static_cast<uint16_t*>(device->mmap(bytes, init.offset));
        assert_non_null(values);
        return {init.handle, mappings.emplace_back(values, bytes / sizeof(uint16_t))};
    }

    /// As the old library does, with network ID 0x40 in the copy of the first task.
    void load(TaskStream stream) {
        std::memcpy(tasks.values.data(), stream.bytes.data(), stream.bytes.size());
        patch(stream, ANE_HEADER_NETWORK_ID_REG, ane_header_network_id_set, 0x40);
        std::memcpy(bootstrap.values.data(), stream.bytes.data(), stream.first_task_bytes);
        args.tsk_size = stream.bytes.size();
        args.td_size = stream.first_task_bytes;
        args.td_count = stream.task_count;
    }

    int execute() {
        std::ranges::fill(to.values, 0);
        return call(submit_request, args);
    }

    template <typename Change>
    int execute_with(Change change) {
        drm_ane_legacy_submit changed = args;
        change(changed);
        return call(submit_request, changed);
    }

    std::vector<std::span<uint16_t>> mappings;
    Buffer tasks = allocate(), bootstrap = allocate(), from = allocate(), to = allocate();
    drm_ane_legacy_submit args = {};
};

Buffer at_offset(const Buffer& buffer, size_t bytes) {
    return {buffer.handle, buffer.values.subspan(bytes / sizeof(uint16_t))};
}

Descriptor copy_from(uint32_t bar, uint32_t offset = 0) {
    Descriptor task = copy_task();
    task.header.source_bar[0] = bar;
    task.registers.source.base[0] = offset;
    return task;
}

/// Where BAR 1 begins after one task of 628 bytes.
constexpr size_t constants = 640;

} // namespace

TEST(legacy_calls_have_their_old_numbers_and_come_with_version_1_1) {
    assert_int_equal(DRM_IOCTL_ANE_LEGACY_BO_INIT, bo_init);
    assert_int_equal(DRM_IOCTL_ANE_LEGACY_BO_FREE, bo_free);
    assert_int_equal(DRM_IOCTL_ANE_LEGACY_SUBMIT, submit_request);
    drm_version version = {};
    assert_int_equal(Client().call(DRM_IOCTL_VERSION, version), 0);
    assert_true(version.version_major == 1 && version.version_minor >= 1);
}

TEST(legacy_buffers_are_whole_pages_of_zeros) {
    Legacy old;
    const Buffer buffer = old.allocate(ANE_PAGE_BYTES + 2);
    const Buffer whole = old.map(buffer.handle, size_t{2} * ANE_PAGE_BYTES);
    assert_int_equal(std::ranges::max(whole.values), 0);
    buffer.fill();
    assert_true(whole.starts_like(buffer));
}

TEST(legacy_buffer_calls_refuse_bad_arguments) {
    Legacy old;
    assert_int_equal(old.call(bo_init, drm_ane_legacy_bo_init{.size = 0}), -EINVAL);
    assert_int_equal(old.call(bo_init, drm_ane_legacy_bo_init{.pad = 1, .size = 1}), -EINVAL);
    assert_int_equal(old.call(bo_init, drm_ane_legacy_bo_init{.size = UINT64_MAX}), -ENOSPC);
    assert_int_equal(old.call(bo_free, drm_ane_legacy_bo_free{0}), -EINVAL);
    assert_int_equal(old.call(bo_free, drm_ane_legacy_bo_free{no_handle}), -EINVAL);
    assert_int_equal(old.call(bo_free, drm_ane_legacy_bo_free{old.to.handle, 1}), -EINVAL);
}

TEST(legacy_free_ends_a_handle) {
    Legacy old;
    assert_int_equal(old.call(bo_free, drm_ane_legacy_bo_free{old.from.handle}), 0);
    assert_int_equal(old.call(bo_free, drm_ane_legacy_bo_free{old.from.handle}), -EINVAL);
    assert_int_equal(old.execute(), -EINVAL);
}

TEST(legacy_submit_returns_with_every_result_written) {
    Legacy old;
    Descriptor second = copy_task();
    second.registers.result.base = row_bytes;
    old.load(chain({copy_task(), second}));
    for (uint16_t round = 0; round < 3; ++round) {
        old.from.fill(round);
        assert_int_equal(old.execute(), 0);
        assert_true(old.to.starts_like(old.from));
        assert_true(at_offset(old.to, row_bytes).starts_like(old.from));
    }
}

TEST(legacy_submit_starts_from_the_bootstrap_buffer) {
    Legacy old;
    std::ranges::fill(old.tasks.values, 0xffff);
    assert_int_equal(old.execute(), 0);
    assert_true(old.to.starts_like(old.from));
}

TEST(legacy_submit_takes_one_handle_in_several_places) {
    Legacy old;
    old.args.btsp_handle = old.args.handles[2] = old.tasks.handle;
    old.args.handles[31] = old.to.handle;
    assert_int_equal(old.execute(), 0);
    assert_true(old.to.starts_like(old.from));
}

TEST(legacy_submit_sees_descriptors_that_were_edited) {
    Legacy old;
    const Buffer second_row = at_offset(old.from, row_bytes);
    second_row.fill(100);
    old.load(chain({copy_task(), copy_task()}));
    assert_int_equal(old.execute(), 0);
    old.load(chain({copy_task(), copy_from(source_bar, row_bytes)}));
    assert_int_equal(old.execute(), 0);
    assert_true(old.to.starts_like(second_row));
    old.load(chain({copy_task(), copy_from(source_bar, ANE_PAGE_BYTES)}));
    assert_int_equal(old.execute(), -EINVAL);
}

TEST(legacy_bar_1_follows_the_descriptors_and_may_be_edited) {
    Legacy old;
    old.load(chain({copy_from(ANE_BAR_CONSTANTS)}));
    const Buffer weights = at_offset(old.tasks, constants);
    for (const uint64_t size : {628, 632, 640}) {
        old.args.tsk_size = size;
        weights.fill(size);
        assert_int_equal(old.execute(), 0);
        assert_true(old.to.starts_like(weights));
    }
}

TEST(legacy_bar_1_ends_with_its_buffer) {
    Legacy old;
    old.load(chain({copy_from(ANE_BAR_CONSTANTS, ANE_PAGE_BYTES - constants - row_bytes)}));
    assert_int_equal(old.execute(), 0);
    old.load(chain({copy_from(ANE_BAR_CONSTANTS, ANE_PAGE_BYTES - constants)}));
    assert_int_equal(old.execute(), -EINVAL);
}

TEST(legacy_bar_1_must_be_aligned_for_dma_only_if_it_is_used) {
    Legacy old;
    const auto misalign = [](auto& args) { args.tsk_size = constants + 16; };
    assert_int_equal(old.execute_with(misalign), 0);
    old.load(chain({copy_from(ANE_BAR_CONSTANTS)}));
    assert_int_equal(old.execute_with(misalign), -EINVAL);
    if (testing_the_mock())
        unit::assert_contains(old.device->diagnosis(), "656, not a multiple of 64");
}

TEST(legacy_submit_refuses_bad_sizes) {
    Legacy old;
    for (const uint64_t size : {0UL, 624UL, 630UL, uint64_t{ANE_PAGE_BYTES}, (1UL << 32) + 628})
        assert_int_equal(old.execute_with([&](auto& args) { args.tsk_size = size; }), -EINVAL);
    for (const uint32_t size : {0U, 4U, 626U, 632U, UINT32_MAX - 3})
        assert_int_equal(old.execute_with([&](auto& args) { args.td_size = size; }), -EINVAL);
    for (const uint32_t count : {0, 2, 0x10001})
        assert_int_equal(old.execute_with([&](auto& args) { args.td_count = count; }), -EINVAL);
    assert_int_equal(old.execute_with([](auto& args) { args.pad = 1; }), -EINVAL);
    assert_false(old.to.starts_like(old.from));
    assert_int_equal(old.execute(), 0);
}

TEST(legacy_submit_refuses_missing_and_bad_handles) {
    Legacy old;
    const auto with_handle = [&](uint32_t bar, uint32_t handle) {
        return old.execute_with([&](auto& args) { args.handles[bar] = handle; });
    };
    for (const uint32_t handle : {0U, no_handle}) {
        for (const uint32_t bar : {0U, source_bar, result_bar})
            assert_int_equal(with_handle(bar, handle), -EINVAL);
        assert_int_equal(old.execute_with([&](auto& args) { args.btsp_handle = handle; }), -EINVAL);
    }
    assert_int_equal(with_handle(ANE_BAR_CONSTANTS, old.from.handle), -EINVAL);
    assert_int_equal(with_handle(31, no_handle), -EINVAL);
    assert_false(old.to.starts_like(old.from));
    assert_int_equal(old.execute(), 0);
}

TEST(legacy_submit_validates_the_first_task_that_it_runs) {
    Legacy old;
    TaskStream stream = chain({copy_task()});
    patch(stream, first_burst, ane_burst_address_set, ANE_TM_ADDRESS);
    std::memcpy(old.bootstrap.values.data(), stream.bytes.data(), stream.bytes.size());
    assert_int_equal(old.execute(), -EINVAL);
}

TEST(legacy_submit_works_after_every_hang) {
    Legacy old;
    for (int round = 0; round < 2; ++round) {
        old.load(chain({hanging_task()}));
        assert_int_equal(old.execute(), -ETIMEDOUT);
        old.load(chain({copy_task()}));
        assert_int_equal(old.execute(), 0);
        assert_true(old.to.starts_like(old.from));
    }
}

TEST(legacy_buffers_serve_the_new_calls_too) {
    Legacy old;
    assert_true(old.run(old.context(), {copy_job(old.program(), old.from, old.to)}) == Errors{0});
    assert_true(old.to.starts_like(old.from));
}
