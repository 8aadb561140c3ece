/* SPDX-License-Identifier: MIT */
/*
 * The interface of the earlier Linux stack, for the programs written against it. Its names and
 * layouts are those of eiln/ane, with the additions of joshuaswarren/omarchy-ane. Link with -lane.
 * New programs should use <ane/ane.h>; one file may include both.
 *
 * A call that fails prints one line on stderr and sets errno. It returns NULL, a negative errno or
 * a size of 0. A network serves one thread at a time.
 */
#ifndef ANE_LEGACY_H
#define ANE_LEGACY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A channel is the buffer behind one of the engine's base address registers. */
#define TILE_COUNT 0x20

/* The header of an .anec file. */
struct anec {
    uint64_t size;     /* Bytes of tasks and weights. */
    uint32_t td_size;  /* Bytes in the first task. */
    uint32_t td_count; /* Tasks. */
    uint64_t tsk_size; /* Bytes of tasks. The weights start at the next multiple of 16. */
    uint64_t krn_size; /* Bytes of weights. */
    uint32_t src_count;
    uint32_t dst_count;
    uint32_t tiles[TILE_COUNT];   /* Each channel's size, in units of 1 << tile_shift bytes. */
    uint64_t nchw[TILE_COUNT][6]; /* N, C, H, W, and the bytes in a plane and in a row. */
};

/* A mapped buffer; all zeros for a channel that the program lacks. */
struct ane_bo {
    void* map;
    uint64_t size;
    uint32_t handle;
    uint64_t offset;
};

/* The channel of each input and of each output. */
struct ane_bind {
    uint8_t src[TILE_COUNT];
    uint8_t dst[TILE_COUNT];
};

/* Only the library can make one. Each run takes the buffers as they then are. */
struct ane_nn {
    int fd;     /* The device node, or -1 on the library's own mock. */
    void* data; /* A copy of the tasks and weights, as they were loaded. */
    struct anec anec;
    struct ane_bo chans[TILE_COUNT]; /* Channel 0 has the tasks and weights that run. */
    struct ane_bo btsp_chan;         /* The first task, which overrides that in channel 0. */
    struct ane_bind bind;
    uint32_t tile_shift;
};

struct ane_dev_info {
    int abi_major;
    uint32_t chip_family; /* 13 for the M1 family. */
    int fd;               /* The caller's to close; -1 on the library's own mock. */
};

/* Later chips, which this library does not drive. */
#define ANE_DEV_ID_T6021 0x6021
#define ANE_DEV_ID_T6050 0x6050
#define ANE_DEV_ID_T8122 0x8122

/* NOLINTBEGIN(bugprone-reserved-identifier): existing programs call these names. */

/* Loads an .anec file. `dev_id` counts engines from 0, unless $ANE_DEVICE names a device. */
struct ane_nn* __ane_init(const char* path, int dev_id);
/* The same, but is told the unit of `tiles`: 14 for 16 KiB, or 9 for 512 bytes. */
struct ane_nn* __ane_init_shift(const char* path, int dev_id, uint32_t tile_shift);
void __ane_free(struct ane_nn* nn);

/* Bytes in the channel of an input or an output, padding included. */
uint64_t __ane_src_size(struct ane_nn* nn, uint32_t idx);
uint64_t __ane_dst_size(struct ane_nn* nn, uint32_t idx);
/* Copy that many bytes. */
void __ane_send(struct ane_nn* nn, void* from, uint32_t idx);
void __ane_read(struct ane_nn* nn, void* to, uint32_t idx);
/* Copy from or to a dense fp16 NCHW array. */
int __ane_tile_send(struct ane_nn* nn, void* from, uint32_t idx);
int __ane_tile_read(struct ane_nn* nn, void* to, uint32_t idx);

/* NOLINTEND(bugprone-reserved-identifier) */

#define ane_init(path) __ane_init(path, 0)
#define ane_free(nn) __ane_free(nn)
#define to_anec(nn) (&(nn)->anec)
#define ane_src_count(nn) ((nn)->anec.src_count)
#define ane_dst_count(nn) ((nn)->anec.dst_count)
#define ane_src_size(nn, idx) __ane_src_size(nn, idx)
#define ane_dst_size(nn, idx) __ane_dst_size(nn, idx)
#define ane_send(nn, from, idx) __ane_send(nn, from, idx)
#define ane_read(nn, to, idx) __ane_read(nn, to, idx)
#define ane_tile_send(nn, from, idx) __ane_tile_send(nn, from, idx)
#define ane_tile_read(nn, to, idx) __ane_tile_read(nn, to, idx)

/* Runs the program and waits. */
int ane_exec(struct ane_nn* nn);
/* The same. An M1 has no batches, so more than 1 gives -ENOSYS. */
int ane_exec_batch(struct ane_nn* nn, uint32_t batch);
/*
 * Runs it `iterations` times, each time with the last run's output `state_dst_idx` as input
 * `state_src_idx`. That output then has the last result, and that input has been overwritten.
 */
int ane_exec_loop(struct ane_nn* nn, uint32_t iterations, uint32_t state_src_idx,
                  uint32_t state_dst_idx);

/* The room for weights, in bytes. */
uint64_t ane_kernel_capacity(struct ane_nn* nn);
/* Overwrites the first `size` bytes of the weights. */
int ane_bind_kernel(struct ane_nn* nn, const void* from, uint64_t size);
/* Replaces what the header says of the tensor in channel `ch`. */
void ane_set_oracle_nchw(struct ane_nn* nn, uint32_t ch, const uint64_t nchw[6]);

/* Between dense fp16 `data`, and a `tile` with planes of P bytes and rows of R, padded with 0. */
void ane_tile(void* data, void* tile, uint64_t N, uint64_t C, uint64_t H, uint64_t W, uint64_t P,
              uint64_t R);
void ane_untile(void* data, void* tile, uint64_t N, uint64_t C, uint64_t H, uint64_t W, uint64_t P,
                uint64_t R);

/* Opens the device that __ane_init() would take. */
int ane_device_info(int dev_id, struct ane_dev_info* info);
/* Looks for a later chip: -ENODEV for an ANE_DEV_ID_*, and -EINVAL for any other number. */
int ane_device_info_by_chip(uint32_t chip, struct ane_dev_info* info);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
