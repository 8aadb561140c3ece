// SPDX-License-Identifier: MIT
// The mock's switch `driver`: it is no kinder than the drivers that it stands for.
#include "libane/transport/old_caps.hpp"
#include "tests/libane/uapi/client.hpp"

#include "tests/support/unit.hpp"

using namespace uapi;
using namespace sample;

namespace {

struct Old : Client {
    explicit Old(const std::string& driver) {
        device = ane::transport::open_mock(1, "driver=" + driver);
    }

    uint32_t allocate(std::span<const std::byte> contents = {}) {
        drm_ane_legacy_bo_init init = {.size = ANE_PAGE_BYTES};
        assert_int_equal(call(DRM_IOCTL_ANE_LEGACY_BO_INIT, init), 0);
        void* memory = device->mmap(init.size, init.offset);
        std::ranges::copy(contents, static_cast<std::byte*>(memory));
        device->munmap(memory, init.size);
        return init.handle;
    }

    int copy(uint32_t network_id, uint64_t tsk_size = 2 * second_task) {
        TaskStream stream = chain({copy_task(), copy_task()});
        drm_ane_legacy_submit args = {tsk_size, stream.task_count, stream.first_task_bytes};
        args.handles[ANE_BAR_TASKS] = allocate(stream.bytes);
        args.handles[source_bar] = allocate();
        args.handles[result_bar] = allocate();
        patch(stream, ANE_HEADER_NETWORK_ID_REG, ane_header_network_id_set, network_id);
        args.btsp_handle = allocate(stream.bytes);
        return call(DRM_IOCTL_ANE_LEGACY_SUBMIT, args);
    }
};

} // namespace

TEST(an_old_mock_has_its_drivers_version_and_none_of_our_ioctls) {
    struct Case {
        const char* driver;
        int major, core_error, caps_error;
    };
    for (const Case& each :
         {Case{"original", 0, -EOPNOTSUPP, -EINVAL}, Case{"blocking", 1, -ENOTTY, -EINVAL},
          Case{"aurora", 1, -ENOTTY, 0}, Case{"m2", 2, -ENOTTY, 0}}) {
        Old old(each.driver);
        drm_version version = {};
        assert_int_equal(old.call(DRM_IOCTL_VERSION, version), 0);
        assert_true(version.version_major == each.major && version.version_minor == 0);
        assert_int_equal(old.call(DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{}), each.core_error);
        assert_int_equal(old.call(0xc0206440, ane::transport::OldCaps{}), each.caps_error);
        assert_int_equal(old.call(DRM_IOCTL_ANE_QUERY, drm_ane_query{}), -EINVAL);
        assert_int_equal(old.call(DRM_IOCTL_ANE_BO_CREATE, drm_ane_bo_create{1}), -EINVAL);
        assert_int_equal(old.copy(0x40), each.major == 2 ? -EINVAL : 0);
    }
}

TEST(an_old_mock_mends_no_header) {
    assert_int_equal(Old("ours").copy(0), 0);
    assert_int_equal(Old("blocking").copy(0), -ETIMEDOUT);
}

TEST(only_aurora_relates_the_sizes) {
    assert_int_equal(Old("blocking").copy(0x40, second_task), 0);
    assert_int_equal(Old("aurora").copy(0x40, second_task), -EINVAL);
    assert_int_equal(Old("blocking").copy(0x40, ANE_PAGE_BYTES), -EINVAL);
}
