// SPDX-License-Identifier: MIT
// What <ane.h> promises besides results: layouts, macros and refusals. It shares the file with the
// present header. FILE has one input and one output, of different sizes, and the input is 1x3x5x7.
#include <ane.h>
#include <ane/ane.h>
#include <ane_accel.h>
#include <ane_f16.h>

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int failures;

static void check(int holds, const char* claim) {
    if (!holds)
        printf("not true: %s\n", claim);
    failures += !holds;
}

#define CHECK(claim) check((claim) ? 1 : 0, #claim)

// Programs that were compiled with an earlier header depend on these numbers.
static void check_layouts(void) {
    CHECK(sizeof(struct anec) == 0x6a8 && offsetof(struct anec, nchw) == 0xa8);
    CHECK(sizeof(struct ane_bo) == 32 && offsetof(struct ane_bo, offset) == 24);
    CHECK(offsetof(struct ane_nn, anec) == 0x10 && offsetof(struct ane_nn, chans) == 0x6b8);
    CHECK(offsetof(struct ane_nn, btsp_chan) == 0xab8 && offsetof(struct ane_nn, bind) == 0xad8);
    CHECK(DRM_IOCTL_ANE_BO_INIT == 0xc0186441 && DRM_IOCTL_ANE_BO_FREE == 0xc0086442);
    CHECK(DRM_IOCTL_ANE_SUBMIT == 0xc0986443);
}

static void check_contents(struct ane_nn* nn) {
    const unsigned char* tasks = (const unsigned char*)nn->chans[0].map;
    const unsigned char* bootstrap = (const unsigned char*)nn->btsp_chan.map;
    CHECK(ane_src_count(nn) == 1 && ane_dst_count(nn) == 1 && nn->tile_shift == 14);
    CHECK(ane_dst_size(nn, 0) == nn->chans[4].size && ane_src_size(nn, 0) == nn->chans[5].size);
    CHECK(nn->chans[5].size == (uint64_t)nn->anec.tiles[5] << 14 && !nn->chans[6].map);
    CHECK(memcmp(nn->data, tasks, nn->anec.size) == 0);
    CHECK(bootstrap[2] == ANE_FIFO_NID);
    CHECK(memcmp(bootstrap + 4, tasks + 4, nn->anec.td_size - 4) == 0);
    CHECK(ane_kernel_capacity(nn) == nn->chans[0].size - (nn->anec.tsk_size + 15) / 16 * 16);
}

// The test counts a line on stderr for each.
static void check_refusals(struct ane_nn* nn) {
    const uint64_t too_large[6] = {1, 4096, 5, 7, 320, 64};
    uint16_t values[3 * 5 * 7] = {0};
    struct ane_dev_info info;
    CHECK(ane_src_size(nn, 1) == 0 && ane_dst_size(nn, 31) == 0);
    CHECK(ane_tile_send(nn, values, 1) == -EINVAL && errno == EINVAL);
    CHECK(ane_tile_read(nn, NULL, 0) == -EINVAL);
    ane_send(nn, values, 1);
    ane_read(nn, values, 1);
    CHECK(ane_exec(NULL) == -EINVAL);
    CHECK(ane_exec_batch(nn, 2) == -ENOSYS && ane_exec_batch(nn, 1) == 0);
    CHECK(ane_exec_loop(nn, 0, 0, 0) == -EINVAL && ane_exec_loop(nn, 2, 0, 0) == -EINVAL);
    CHECK(ane_bind_kernel(nn, values, ane_kernel_capacity(nn) + 1) == -EINVAL);
    CHECK(ane_device_info(9, &info) == -ENODEV);
    CHECK(ane_device_info_by_chip(ANE_DEV_ID_T6050, &info) == -ENODEV);
    CHECK(ane_device_info_by_chip(1, &info) == -EINVAL);
    ane_tile(values, values, 1, 1, 2, 2, 8, 0);

    CHECK(ane_tile_send(nn, values, 0) == 0);
    ane_set_oracle_nchw(nn, 5, too_large);
    CHECK(ane_tile_send(nn, values, 0) == -EINVAL);

    // Each run sees the tasks as they are, and one that is refused harms no later one.
    memset(nn->btsp_chan.map, 0xff, nn->anec.td_size);
    CHECK(ane_exec(nn) == -EINVAL);
    memcpy(nn->btsp_chan.map, nn->data, nn->anec.td_size);
    CHECK(ane_exec(nn) == 0);
}

static void check_device(struct ane_nn* nn, int is_a_node) {
    struct drm_ane_bo_init buffer = {0, 0, 1, 0};
    struct ane_dev_info info;
    CHECK(ane_device_info(0, &info) == 0 && info.abi_major == 1 && info.chip_family == 13);
    if (is_a_node) {
        CHECK(ioctl(info.fd, DRM_IOCTL_ANE_BO_INIT, &buffer) == 0 && close(info.fd) == 0);
        CHECK(ioctl(nn->fd, DRM_IOCTL_ANE_BO_INIT, &buffer) == 0);
        CHECK(buffer.handle > nn->btsp_chan.handle);
    } else {
        CHECK(info.fd == -1 && nn->fd == -1);
    }
}

int main(int argc, char** argv) {
    struct ane_nn* nn = ane_init(argv[argc - 1]);
    if (!nn)
        return 2;
    CHECK(ane_type_size(ANE_TYPE_FLOAT16) == 2 && ane_f16_to_f32(ane_f32_to_f16(1.5F)) == 1.5F);
    check_layouts();
    check_contents(nn);
    check_refusals(nn);
    check_device(nn, access("/dev/accel/accel0", F_OK) == 0 && !getenv("ANE_DEVICE"));
    ane_free(nn);
    return failures > 0;
}
