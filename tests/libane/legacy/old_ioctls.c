// SPDX-License-Identifier: MIT
// A program that uses none of this project's headers or libraries. It runs an .anec file on
// /dev/accel/accel0, from dense fp16 inputs on stdin to outputs on stdout, and frees nothing.
//
//     old_ioctls FILE once | threads | fork
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BARS = 32, FIRST_PORT = 4, PAGE = 0x4000, THREADS = 4, LARGEST = 1 << 22 };

struct header {
    uint64_t size;
    uint32_t td_size, td_count;
    uint64_t tsk_size, krn_size;
    uint32_t inputs, outputs;
    uint32_t pages[BARS];
    struct {
        uint64_t n, c, h, w, plane, row;
    } shapes[BARS];
};

struct bo_init {
    uint32_t handle, pad;
    uint64_t size, offset;
};

struct submit {
    uint64_t tsk_size;
    uint32_t td_count, td_size;
    uint32_t handles[BARS];
    uint32_t bootstrap, pad;
};

struct job {
    int device;
    struct submit submit;
    char* buffers[BARS];
    char outputs[LARGEST];
    size_t output_bytes;
};

static struct header header;
static char file[LARGEST], inputs[LARGEST];
static const char* payload;
static struct job jobs[THREADS];

static void require(int holds, const char* what) {
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static int open_device(void) {
    // Flags that the compiler cannot see make a fortified build call __open_2.
    volatile int flags = O_RDWR;
    const int device = open("/dev/accel/accel0", flags);
    require(device >= 0, "open");
    return device;
}

static char* allocate(int device, size_t bytes, uint32_t* handle) {
    struct bo_init request = {.size = bytes};
    require(ioctl(device, _IOWR('d', 0x41, struct bo_init), &request) == 0, "BO_INIT");
    char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, device, request.offset);
    require(memory != MAP_FAILED, "mmap");
    *handle = request.handle;
    return memory;
}

/// Returns the end of the dense tensor.
static char* copy_rows(char* buffer, unsigned bar, char* dense) {
    const size_t bytes = header.shapes[bar].w * 2;
    for (size_t plane = 0; plane < header.shapes[bar].n * header.shapes[bar].c; ++plane)
        for (size_t y = 0; y < header.shapes[bar].h; ++y, dense += bytes) {
            char* row = buffer + plane * header.shapes[bar].plane + y * header.shapes[bar].row;
            if (bar < FIRST_PORT + header.outputs)
                memcpy(dense, row, bytes);
            else
                memcpy(row, dense, bytes);
        }
    return dense;
}

static void prepare(struct job* job) {
    job->submit = (struct submit){header.tsk_size, header.td_count, header.td_size};
    for (unsigned bar = 0; bar < BARS; ++bar)
        if (header.pages[bar] > 0)
            job->buffers[bar] =
                allocate(job->device, (size_t)header.pages[bar] * PAGE, &job->submit.handles[bar]);
    memcpy(job->buffers[0], payload, header.size);
    char* bootstrap = allocate(job->device, PAGE, &job->submit.bootstrap);
    memcpy(bootstrap, payload, header.td_size);
    bootstrap[2] = 0x40;

    char* dense = inputs;
    for (unsigned bar = FIRST_PORT + header.outputs, i = 0; i < header.inputs; ++i, ++bar)
        dense = copy_rows(job->buffers[bar], bar, dense);
}

static void run(struct job* job) {
    require(ioctl(job->device, _IOWR('d', 0x43, struct submit), &job->submit) == 0, "SUBMIT");
}

static void collect(struct job* job) {
    char* dense = job->outputs;
    for (unsigned bar = FIRST_PORT; bar < FIRST_PORT + header.outputs; ++bar) {
        dense = copy_rows(job->buffers[bar], bar, dense);
        memset(job->buffers[bar], 0, (size_t)header.pages[bar] * PAGE);
    }
    job->output_bytes = dense - job->outputs;
}

static void* do_job(void* job) {
    prepare(job);
    run(job);
    collect(job);
    return NULL;
}

static void require_same(const struct job* job) {
    require(memcmp(job->outputs, jobs[0].outputs, LARGEST) == 0, "two runs differ");
}

/// Two threads share each opening of the device.
static void do_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; ++i) {
        jobs[i].device = i % 2 ? jobs[i - 1].device : open_device();
        require(pthread_create(&threads[i], NULL, do_job, &jobs[i]) == 0, "pthread_create");
    }
    for (int i = 0; i < THREADS; ++i) {
        pthread_join(threads[i], NULL);
        require_same(&jobs[i]);
    }
}

/// The child runs its parent's job, whose result the parent then reads, and one of its own.
static void do_fork(void) {
    jobs[1].device = open_device();
    do_job(&jobs[1]);
    memcpy(jobs[0].outputs, jobs[1].outputs, LARGEST);
    const pid_t child = fork();
    if (child == 0) {
        run(&jobs[1]);
        close(jobs[1].device);
        jobs[2].device = open_device();
        do_job(&jobs[2]);
        require_same(&jobs[2]);
        exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child");
    collect(&jobs[1]);
    require_same(&jobs[1]);
    jobs[0].device = jobs[1].device;
    do_job(&jobs[0]);
}

int main(int argc, char** argv) {
    FILE* stream = fopen(argv[1], "rb");
    require(argc == 3 && stream, argv[1]);
    const size_t file_bytes = fread(file, 1, sizeof file, stream);
    require(feof(stream) && fread(inputs, 1, sizeof inputs, stdin) < sizeof inputs, "too large");
    memcpy(&header, file, sizeof header);
    payload = file + file_bytes - header.size;

    if (strcmp(argv[2], "threads") == 0) {
        do_threads();
    } else if (strcmp(argv[2], "fork") == 0) {
        do_fork();
    } else {
        jobs[0].device = open_device();
        do_job(&jobs[0]);
    }
    return fwrite(jobs[0].outputs, jobs[0].output_bytes, 1, stdout) != 1;
}
