// SPDX-License-Identifier: MIT
// libane_python.so, which the earlier stack's Python module loads with ctypes.
#include "libane/legacy/include/ane.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum { FIRST_PORT_CHANNEL = 4, AXES = 4 };
typedef void* array;

// The module always passes TILE_COUNT arrays, each as an argument of its own.
#define FOUR(each, name) each(name##0), each(name##1), each(name##2), each(name##3)
#define SIXTEEN(each, name)                                                                        \
    FOUR(each, name##0), FOUR(each, name##1), FOUR(each, name##2), FOUR(each, name##3)
#define ARRAYS(each) SIXTEEN(each, low), SIXTEEN(each, high)
#define PARAMETER(name) array name
#define VALUE(name) name

/// The module sizes its arrays by reading the header itself, and takes the outputs to come first.
static bool module_has_the_shapes(const char* path, const struct ane_nn* nn) {
    struct anec header;
    FILE* file = fopen(path, "rbe");
    if (!file)
        return false;
    bool agrees = fread(&header, sizeof header, 1, file) == 1;
    fclose(file);
    const uint32_t outputs = ane_dst_count(nn);
    for (uint32_t port = 0; agrees && port < outputs + ane_src_count(nn); ++port) {
        const uint8_t channel = port < outputs ? nn->bind.dst[port] : nn->bind.src[port - outputs];
        agrees = memcmp(header.nchw[FIRST_PORT_CHANNEL + port], nn->anec.nchw[channel],
                        AXES * sizeof(uint64_t)) == 0;
    }
    return agrees;
}

EXPORTED void* pyane_init(const char* path, int dev_id) {
    struct ane_nn* nn = __ane_init(path, dev_id);
    if (!nn || module_has_the_shapes(path, nn))
        return nn;
    fprintf(stderr,
            "libane: pyane_init: %s: the header does not list the outputs first, so the Python "
            "module would take the wrong shapes; run the file through <ane.h>\n",
            path);
    ane_free(nn);
    errno = EINVAL;
    return NULL;
}

EXPORTED int pyane_free(struct ane_nn* nn) {
    ane_free(nn);
    return 0;
}

EXPORTED int pyane_exec(struct ane_nn* nn) {
    return ane_exec(nn);
}

EXPORTED int pyane_send(struct ane_nn* nn, ARRAYS(PARAMETER)) {
    void* const arrays[TILE_COUNT] = {ARRAYS(VALUE)};
    int result = 0;
    for (uint32_t i = 0; result == 0 && i < ane_src_count(nn); ++i)
        result = ane_tile_send(nn, arrays[i], i);
    return result;
}

EXPORTED int pyane_read(struct ane_nn* nn, ARRAYS(PARAMETER)) {
    void* const arrays[TILE_COUNT] = {ARRAYS(VALUE)};
    int result = 0;
    for (uint32_t i = 0; result == 0 && i < ane_dst_count(nn); ++i)
        result = ane_tile_read(nn, arrays[i], i);
    return result;
}
