// SPDX-License-Identifier: MIT
// A program that knows only the earlier stack's <ane.h>. It reads dense fp16 inputs from stdin, and
// writes the outputs to stdout. It is both C99 and C++.
//
//     old_header FILE tiled | padded | mapped | loop COUNT | weights OTHER_FILE | unit SHIFT
//                   | engine DEV_ID
#include <ane.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t dense_bytes(struct ane_nn* nn, unsigned channel) {
    const uint64_t* n = to_anec(nn)->nchw[channel];
    return n[0] * n[1] * n[2] * n[3] * sizeof(uint16_t);
}

static void* allocate(size_t bytes) {
    void* memory = malloc(bytes);
    if (!memory)
        abort();
    return memory;
}

static int send_input(struct ane_nn* nn, uint32_t index, const char* how) {
    const unsigned channel = nn->bind.src[index];
    const uint64_t* n = nn->anec.nchw[channel];
    void* dense = allocate(dense_bytes(nn, channel));
    int failed = fread(dense, dense_bytes(nn, channel), 1, stdin) != 1;
    if (strcmp(how, "mapped") == 0) {
        ane_tile(dense, nn->chans[channel].map, n[0], n[1], n[2], n[3], n[4], n[5]);
    } else if (strcmp(how, "padded") == 0) {
        void* padded = allocate(__ane_src_size(nn, index));
        memset(padded, 0, __ane_src_size(nn, index));
        ane_tile(dense, padded, n[0], n[1], n[2], n[3], n[4], n[5]);
        __ane_send(nn, padded, index);
        free(padded);
    } else {
        failed |= __ane_tile_send(nn, dense, index) != 0;
    }
    free(dense);
    return failed;
}

static int write_output(struct ane_nn* nn, uint32_t index, const char* how) {
    const unsigned channel = nn->bind.dst[index];
    const uint64_t* n = nn->anec.nchw[channel];
    void* dense = allocate(dense_bytes(nn, channel));
    int failed = 0;
    if (strcmp(how, "mapped") == 0) {
        ane_untile(dense, nn->chans[channel].map, n[0], n[1], n[2], n[3], n[4], n[5]);
    } else if (strcmp(how, "padded") == 0) {
        void* padded = allocate(__ane_dst_size(nn, index));
        __ane_read(nn, padded, index);
        ane_untile(dense, padded, n[0], n[1], n[2], n[3], n[4], n[5]);
        free(padded);
    } else {
        failed = __ane_tile_read(nn, dense, index) != 0;
    }
    failed |= fwrite(dense, dense_bytes(nn, channel), 1, stdout) != 1;
    free(dense);
    return failed;
}

// Runs once first, so that stale weights would show.
static int take_weights(struct ane_nn* nn, const char* path) {
    struct ane_nn* other = ane_init(path);
    int failed = !other || ane_exec(nn) != 0;
    if (!failed) {
        const char* weights = (const char*)other->data + (other->anec.tsk_size + 15) / 16 * 16;
        failed = other->anec.krn_size > ane_kernel_capacity(nn) ||
                 ane_bind_kernel(nn, weights, other->anec.krn_size) != 0;
    }
    ane_free(other);
    return failed;
}

int main(int argc, char** argv) {
    const char* how = argc > 2 ? argv[2] : "tiled";
    const char* detail = argc > 3 ? argv[3] : "0";
    struct ane_nn* nn = strcmp(how, "unit") == 0     ? __ane_init_shift(argv[1], 0, atoi(detail))
                        : strcmp(how, "engine") == 0 ? __ane_init(argv[1], atoi(detail))
                                                     : ane_init(argv[1]);
    if (!nn)
        return 2;

    int failed = 0;
    for (uint32_t i = 0; i < ane_src_count(nn); ++i)
        failed |= send_input(nn, i, how);
    if (strcmp(how, "weights") == 0)
        failed |= take_weights(nn, detail);
    failed |= (strcmp(how, "loop") == 0 ? ane_exec_loop(nn, atoi(detail), 0, 0) : ane_exec(nn)) < 0;
    for (uint32_t i = 0; i < ane_dst_count(nn); ++i)
        failed |= write_output(nn, i, how);
    ane_free(nn);
    return failed;
}
