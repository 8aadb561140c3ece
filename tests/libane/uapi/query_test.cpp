// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include <array>
#include <system_error>

#include "tests/support/unit.hpp"

using namespace uapi;

TEST(version_names_the_driver) {
    Client client;
    char name[8] = {};
    drm_version version = {.name_len = sizeof name, .name = name};
    assert_int_equal(client.call(DRM_IOCTL_VERSION, version), 0);
    assert_string_equal(name, "ane");
    assert_int_equal(version.name_len, 3);
    assert_int_equal(version.version_major, 1);
}

TEST(the_device_is_an_h13) {
    const drm_ane_device_info info = Client().info();
    assert_int_equal(info.architecture, 13);
    assert_int_equal(info.queue_count, 8);
    assert_int_equal(info.max_program_tasks, 65535);
    assert_int_equal(info.max_job_ns, 60'000'000'000);
}

TEST(a_query_suits_older_and_newer_callers) {
    Client client;
    drm_ane_query args = {};
    assert_int_equal(client.call(DRM_IOCTL_ANE_QUERY, args), 0);
    assert_int_equal(args.size, sizeof(drm_ane_device_info));

    std::array<uint32_t, 64> room;
    room.fill(7);
    args = {.size = sizeof room[0], .pointer = pointer_to(&room)};
    assert_int_equal(client.call(DRM_IOCTL_ANE_QUERY, args), 0);
    assert_true(room[0] == 13 && room[1] == 7);
    args.size = sizeof room;
    assert_int_equal(client.call(DRM_IOCTL_ANE_QUERY, args), 0);
    assert_int_equal(room.back(), 0);
}

TEST(unknown_queries_and_ioctls_are_refused) {
    Client client;
    assert_int_equal(client.call(DRM_IOCTL_ANE_QUERY, drm_ane_query{.type = 99}), -EINVAL);
    assert_int_equal(client.call(DRM_IOWR(DRM_COMMAND_END - 1, uint64_t), uint64_t{}), -EINVAL);
    assert_int_equal(client.call(_IOWR('x', 0, uint64_t), uint64_t{}), -ENOTTY);
    assert_int_equal(client.device->ioctl(DRM_IOCTL_ANE_QUERY, nullptr), -EFAULT);
}

TEST(only_an_engine_opens_as_a_node) {
    const auto error_of = [](const char* path) {
        try {
            ane::transport::open_node(path);
        } catch (const std::system_error& error) {
            return error.code().value();
        }
        return 0;
    };
    assert_int_equal(error_of("/dev/null"), ENODEV);
    assert_int_equal(error_of("no-such-node"), ENOENT);
}
