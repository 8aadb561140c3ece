/* SPDX-License-Identifier: MIT */
/*
 * libane: runs compiled programs on Apple's Neural Engine, or on a mock of it.
 *
 * Errors. A call that can fail returns NULL on success, and otherwise an error, which the caller
 * releases. A failed call creates nothing.
 *
 * Lifetimes. Handles may be released in any order, and releasing NULL does nothing. A string or
 * array that a call hands out lasts as long as the handle that it came from.
 *
 * Growth. Every structure begins with `size`: set it to the structure's size and the rest to zero,
 * as ANE_SIZED does. Members are only ever added at the end, and zero asks for the default. So does
 * a NULL pointer to options. Expect new values in every enumeration.
 *
 * Threads. One thread at a time may use an instance. Other handles may be shared freely.
 */
#ifndef ANE_ANE_H
#define ANE_ANE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ANE_API __attribute__((visibility("default")))
#define ANE_CHECKED ANE_API __attribute__((warn_unused_result))

/** Initialises a structure: `ane_tensor_info info = ANE_SIZED(ane_tensor_info);` */
#ifdef __cplusplus
#define ANE_SIZED(type)                                                                            \
    [] {                                                                                           \
        type sized{};                                                                              \
        sized.size = sizeof sized;                                                                 \
        return sized;                                                                              \
    }()
#else
#define ANE_SIZED(type)                                                                            \
    { .size = sizeof(type) }
#endif

typedef struct ane_error ane_error;
typedef struct ane_device_list ane_device_list;
/** An open engine. */
typedef struct ane_device ane_device;
/** A compiled model, with its weights on the device. */
typedef struct ane_program ane_program;
/** The inputs, outputs, state and scratch memory of one run at a time. */
typedef struct ane_instance ane_instance;
/** Memory that the engine and the CPU share. */
typedef struct ane_buffer ane_buffer;
/** The end of one run. */
typedef struct ane_fence ane_fence;

/** The library's version, such as "0.1.0". */
ANE_API const char* ane_version(void);

/* Errors */

typedef uint32_t ane_error_kind;
enum {
    ANE_ERROR_INPUT = 1,    /**< A file, model or argument is at fault. */
    ANE_ERROR_SYSTEM = 2,   /**< The device or the operating system failed. */
    ANE_ERROR_BUSY = 3,     /**< The instance's run has not ended. */
    ANE_ERROR_INTERNAL = 4, /**< A bug in libane. */
};

/** For layers over this library. It copies `message`, and never returns NULL. */
ANE_API ane_error* ane_error_create(ane_error_kind kind, const char* message);
ANE_API ane_error_kind ane_error_get_kind(const ane_error* error);
/** Names what is at fault, the cause and, where there is one, the remedy. */
ANE_API const char* ane_error_get_message(const ane_error* error);
ANE_API void ane_error_release(ane_error* error);

/* Elements */

/** The numbers are those of ONNX's TensorProto.DataType. */
typedef uint32_t ane_type;
enum {
    ANE_TYPE_FLOAT32 = 1,
    ANE_TYPE_UINT8 = 2,
    ANE_TYPE_INT8 = 3,
    ANE_TYPE_UINT16 = 4,
    ANE_TYPE_INT16 = 5,
    ANE_TYPE_INT32 = 6,
    ANE_TYPE_INT64 = 7,
    ANE_TYPE_BOOL = 9,
    ANE_TYPE_FLOAT16 = 10,
    ANE_TYPE_FLOAT64 = 11,
    ANE_TYPE_UINT32 = 12,
    ANE_TYPE_UINT64 = 13,
};

/** The bytes in one element; 0 for an unknown type. */
ANE_API size_t ane_type_size(ane_type type);
/** NumPy's name, such as "float32"; NULL for an unknown type. */
ANE_API const char* ane_type_name(ane_type type);
/**
 * Converts `count` elements, as an instance does for its inputs and outputs. Values round to
 * nearest. Floats overflow to infinity; integers saturate, and take NaN as 0. The arrays need no
 * alignment, and must not overlap.
 */
ANE_CHECKED ane_error* ane_convert(ane_type from_type, const void* from, ane_type to_type, void* to,
                                   size_t count);

/* Devices */

typedef struct ane_device_options {
    size_t size;
    size_t threads; /**< For the mock and for host nodes; 0 means one for each processor. */
} ane_device_options;

typedef struct ane_device_description {
    size_t size;
    const char* name; /**< "mock", or the path of the device node. */
    /** In a list, why this device cannot be used. Once open, why "auto" fell back to the mock.
     * Otherwise NULL. */
    const char* problem;
    /** What a user should know of a device that works, such as that its driver is an earlier
     * one. Otherwise NULL. */
    const char* notice;
} ane_device_description;

/**
 * `name` is "mock", the path of a device node, or "auto": the first usable engine, or else the
 * mock. NULL stands for $ANE_DEVICE, or for "auto" if that is unset. A name such as
 * "mock:bias_order=after_scale" changes the mock's guesses, and is then the device's name.
 */
ANE_CHECKED ane_error* ane_device_open(const char* name, const ane_device_options* options,
                                       ane_device** device);
ANE_CHECKED ane_error* ane_device_describe(const ane_device* device,
                                           ane_device_description* description);
ANE_API void ane_device_release(ane_device* device);

/** Lists the machine's engines, usable or not, and then the mock. */
ANE_CHECKED ane_error* ane_device_list_create(ane_device_list** list);
ANE_API size_t ane_device_list_count(const ane_device_list* list);
ANE_CHECKED ane_error* ane_device_list_describe(const ane_device_list* list, size_t index,
                                                ane_device_description* description);
ANE_API void ane_device_list_release(ane_device_list* list);

/* Buffers */

typedef struct ane_buffer_options {
    size_t size;
} ane_buffer_options;

/** The buffer starts as zeros. */
ANE_CHECKED ane_error* ane_buffer_create(ane_device* device, size_t bytes,
                                         const ane_buffer_options* options, ane_buffer** buffer);
/**
 * Shares the memory of a dma-buf, which must be writable and a whole number of 16 KiB pages. `fd`
 * stays the caller's. Runs ignore its implicit fences: let its producer finish first. In place of a
 * dma-buf, the mock takes a memfd that is sealed against shrinking.
 */
ANE_CHECKED ane_error* ane_buffer_import(ane_device* device, int fd,
                                         const ane_buffer_options* options, ane_buffer** buffer);
/** Gives a new descriptor for the buffer as a dma-buf, which the caller closes. */
ANE_CHECKED ane_error* ane_buffer_export(ane_buffer* buffer, const ane_buffer_options* options,
                                         int* fd);
/** Coherent with the engine. Leave it alone while a run that uses it is in flight. */
ANE_API void* ane_buffer_data(const ane_buffer* buffer);
ANE_API size_t ane_buffer_size(const ane_buffer* buffer);
ANE_API void ane_buffer_release(ane_buffer* buffer);

/* Programs */

typedef uint32_t ane_file_format;
enum {
    ANE_FILE_UNKNOWN = 0, /**< Not a compiled program; it may be an ONNX model. */
    ANE_FILE_ANEP = 1,
    ANE_FILE_ANEC = 2,
    ANE_FILE_HWX = 3,
};

enum {
    /**
     * Programs that are loaded with this flag on one device handle keep one copy of the weights
     * that they have in common, as a model's programs for several shapes do. Only .anep files
     * share, and ane_loop_load() refuses the flag.
     */
    ANE_PROGRAM_SHARE_WEIGHTS = 1 << 0,
};

typedef struct ane_program_options {
    size_t size;
    uint64_t flags; /**< ANE_PROGRAM_... */
} ane_program_options;

typedef struct ane_program_info {
    size_t size;
    uint64_t format;    /**< An ane_file_format. */
    size_t entry_count; /**< At least 1. */
    uint64_t weight_bytes;
    size_t warning_count;
    const char* const* warnings; /**< From the compiler and the loader. Show them to the user. */
    int64_t context; /**< The tokens that its growing state can hold; 0 if it has none. */
    uint64_t state_bytes_per_token;
    /** The device memory that loading it took for weights, in whole pages. 0 without a device. */
    uint64_t uploaded_bytes;
} ane_program_info;

/** An entry point. Its figures are for one run. */
typedef struct ane_entry_info {
    size_t size;
    const char* name;
    size_t input_count;
    size_t output_count;
    size_t host_node_count;
    size_t task_count;
    size_t unattested_task_count; /**< Tasks whose form rests on a guess. */
    uint64_t dram_bytes;          /**< Moved by the three DMA engines, descriptors aside. */
    uint64_t engine_macs;         /**< The model's multiply-adds; 0 if the file does not say. */
    uint64_t host_macs;
    double modelled_seconds; /**< Engine time on an M1 by the cost model; not a measurement. */
    int64_t bucket; /**< With growing state, the most tokens that it takes, the new one included. */
    uint64_t buffer_bytes; /**< The device memory that an instance needs for its tensors. */
} ane_entry_info;

enum {
    ANE_TENSOR_STATE = 1 << 0,        /**< It stays on the device from run to run. */
    ANE_TENSOR_UNKNOWN_RANK = 1 << 1, /**< Only in a model that has not been compiled. */
    /** Its size along `varying_axis` is known only at run time, and `shape` is the largest. */
    ANE_TENSOR_VARIES = 1 << 2,
    /* The parts that inputs play beside growing state. */
    ANE_TENSOR_PER_TOKEN = 1 << 3, /**< [batch, 1, ...], for the new token. */
    ANE_TENSOR_MASK = 1 << 4,
    ANE_TENSOR_POSITIONS = 1 << 5,
};

typedef struct ane_tensor_info {
    size_t size;
    const char* name;
    ane_type type;
    uint32_t flags; /**< ANE_TENSOR_... */
    size_t rank;
    const int64_t* shape; /**< In a model that has not been compiled, -1 is a dynamic dimension. */
    size_t varying_axis;  /**< With ANE_TENSOR_VARIES. */
} ane_tensor_info;

/** Where an output comes from. It is known only if the host computes the output. */
typedef struct ane_origin_info {
    size_t size;
    const char* node; /**< NULL if it is not known. */
    const char* op;
    size_t source_count;
    const size_t* sources; /**< The nearest other outputs that it is computed from. */
} ane_origin_info;

/** Where a tensor lies in an instance's device memory. */
typedef struct ane_tensor_layout {
    size_t size;
    size_t slot; /**< For ane_instance_bind() and ane_instance_get_buffer(). */
    uint64_t slot_bytes;
    uint64_t offset; /**< Of the first element, in bytes from the slot's start. */
    uint64_t type;   /**< The ane_type in memory, whatever the tensor's own: fp16 so far. */
    /** Walking these dimensions, the last fastest, visits the elements in row-major order. They
     * need not be the tensor's shape. Strides are in bytes. */
    size_t rank;
    const int64_t* sizes;
    const int64_t* strides;
} ane_tensor_layout;

typedef struct ane_host_node_info {
    size_t size;
    const char* name;
    const char* op;
    const char* reason; /**< Why the engine does not run it. */
} ane_host_node_info;

/** One task descriptor. Times come from the cost model, and are not measurements. */
typedef struct ane_task_info {
    size_t size;
    size_t job;            /**< Which of the run's engine jobs it is in, from 0. */
    const char* layer;     /**< The model's node that it serves; NULL if the file does not say. */
    const char* guess;     /**< The guess that its form rests on, or NULL. */
    uint64_t kernel_bytes; /**< Moved by each of the three DMA engines. */
    uint64_t source_bytes;
    uint64_t result_bytes;
    uint64_t macs; /**< As the engine performs them, padding included. */
    uint64_t l2_bytes;
    double modelled_compute_seconds;
    double modelled_dma_seconds;
    double modelled_seconds;
} ane_task_info;

/** Tells the formats apart by the contents of a file. */
ANE_API ane_file_format ane_program_identify(const void* data, size_t bytes);
/** Checks a program and uploads its weights. With a NULL device it can only be described. */
ANE_CHECKED ane_error* ane_program_load(ane_device* device, const char* path,
                                        const ane_program_options* options, ane_program** program);
/** The same, from the contents of a file, which are not needed afterwards. */
ANE_CHECKED ane_error* ane_program_load_memory(ane_device* device, const void* data, size_t bytes,
                                               const ane_program_options* options,
                                               ane_program** program);
ANE_API void ane_program_release(ane_program* program);

ANE_CHECKED ane_error* ane_program_describe(const ane_program* program, ane_program_info* info);
ANE_CHECKED ane_error* ane_program_describe_entry(const ane_program* program, size_t entry,
                                                  ane_entry_info* info);
ANE_CHECKED ane_error* ane_program_describe_input(const ane_program* program, size_t entry,
                                                  size_t index, ane_tensor_info* info);
ANE_CHECKED ane_error* ane_program_describe_output(const ane_program* program, size_t entry,
                                                   size_t index, ane_tensor_info* info);
ANE_CHECKED ane_error* ane_program_describe_origin(const ane_program* program, size_t entry,
                                                   size_t output, ane_origin_info* info);
ANE_CHECKED ane_error* ane_program_describe_host_node(const ane_program* program, size_t entry,
                                                      size_t index, ane_host_node_info* info);
ANE_CHECKED ane_error* ane_program_describe_task(const ane_program* program, size_t entry,
                                                 size_t index, ane_task_info* info);
/** For access without a copy. These fail for a tensor that passes through host memory. */
ANE_CHECKED ane_error* ane_program_locate_input(const ane_program* program, size_t entry,
                                                size_t index, ane_tensor_layout* layout);
ANE_CHECKED ane_error* ane_program_locate_output(const ane_program* program, size_t entry,
                                                 size_t index, ane_tensor_layout* layout);

/* Instances. While a run is in flight, calls that touch their memory give ANE_ERROR_BUSY. */

typedef struct ane_instance_options {
    size_t size;
    size_t entry;
    int64_t priority; /**< From -3 to 4. Above 0 needs CAP_SYS_NICE. */
} ane_instance_options;

typedef struct ane_run_options {
    size_t size;
} ane_run_options;

typedef struct ane_instance_counters {
    size_t size;
    uint64_t runs;    /**< Started so far. */
    uint64_t submits; /**< Submit calls that the driver has taken so far. */
} ane_instance_counters;

/** An accumulator that leaves [-32768, 32768) gives infinity, which a later layer may hide. That is
 * no error. Only the mock can see it happen: on a real engine, `overflowed` is always 0. */
typedef struct ane_run_info {
    size_t size;
    uint64_t overflowed;   /**< 1 or 0. */
    size_t overflow_task;  /**< The first that did, as an index for ane_program_describe_task(). */
    size_t entry;          /**< The entry point that ran. */
    size_t overflow_count; /**< Tasks with an overflow of any kind. */
    /** The first host node that gave the engine a value beyond 65504, or NULL. A real engine
     * reports this too. The text lasts as long as the program. */
    const char* oversized_node;
} ane_run_info;

/** A task that made an infinity from finite values. */
typedef struct ane_overflow_info {
    size_t size;
    size_t task;             /**< An index for ane_program_describe_task(). */
    uint64_t in_accumulator; /**< 1, or 0 if a result passed fp16's range of 65504. */
} ane_overflow_info;

/** Inputs and state start as zeros. */
ANE_CHECKED ane_error* ane_instance_create(ane_program* program,
                                           const ane_instance_options* options,
                                           ane_instance** instance);
/** Waits for a run that is in flight. */
ANE_API void ane_instance_release(ane_instance* instance);

/** Copies in a dense row-major array of any `type`, converted to the input's own type as by
 * ane_convert(). The input keeps it until it is set again, unless it is state, which each run
 * updates. */
ANE_CHECKED ane_error* ane_instance_set_input(ane_instance* instance, size_t index, ane_type type,
                                              const void* data, size_t bytes);
/** Copies out a result of the latest run, dense and row-major, as any `type`. */
ANE_CHECKED ane_error* ane_instance_get_output(ane_instance* instance, size_t index, ane_type type,
                                               void* data, size_t bytes);
/** The size that an output flagged ANE_TENSOR_VARIES now has along its varying axis.
 * ane_instance_get_output() copies just that much. */
ANE_CHECKED ane_error* ane_instance_get_output_length(ane_instance* instance, size_t index,
                                                      int64_t* length);
/** Sets all state back to zeros, and empties state that grows. */
ANE_CHECKED ane_error* ane_instance_reset_state(ane_instance* instance);

/*
 * Growing state. In a program with a `context`, each run appends one token to a cache on the
 * device. The entry points are its buckets, the longest first, and the instance chooses among them.
 * A run that fails, or finds the cache full, leaves it as it was. These inputs need not be set:
 *
 * - The mask is [batch, n] for the first n tokens, for any n. All other tokens are visible.
 * - The positions hold for one token. Otherwise they count the visible tokens before it.
 * - A state input takes any number of tokens, which becomes the cache's length; so set them all.
 */

/** The tokens that the cache holds. */
ANE_CHECKED ane_error* ane_instance_get_state_length(ane_instance* instance, int64_t* length);
/** Keeps only the first `length` tokens, and their mask. It copies nothing. */
ANE_CHECKED ane_error* ane_instance_rewind_state(ane_instance* instance, int64_t length);

/** Starts a run and returns at once, also if the program has host nodes. */
ANE_CHECKED ane_error* ane_instance_submit(ane_instance* instance, const ane_run_options* options,
                                           ane_fence** fence);
/** Submits, and waits. */
ANE_CHECKED ane_error* ane_instance_run(ane_instance* instance, const ane_run_options* options);
/** Describes the latest run. Like ane_instance_get_output(), it fails unless that went well. */
ANE_CHECKED ane_error* ane_instance_describe_run(ane_instance* instance, ane_run_info* info);
/** Describes each of that run's `overflow_count` overflows, in the order of the tasks. */
ANE_CHECKED ane_error* ane_instance_describe_overflow(ane_instance* instance, size_t index,
                                                      ane_overflow_info* info);
ANE_CHECKED ane_error* ane_instance_get_counters(const ane_instance* instance,
                                                 ane_instance_counters* counters);

/** Gives a new handle to the buffer behind a slot, and the slot's offset in it. */
ANE_CHECKED ane_error* ane_instance_get_buffer(ane_instance* instance, size_t slot,
                                               ane_buffer** buffer, uint64_t* offset);
/** Puts a slot in `buffer`, at a multiple of 64 bytes. Its old contents are not carried over. */
ANE_CHECKED ane_error* ane_instance_bind(ane_instance* instance, size_t slot, ane_buffer* buffer,
                                         uint64_t offset);

/* Fences */

#define ANE_FOREVER (-1)

/** Waits up to `timeout_ns`, or for ever if that is negative. Returns the error of a failed run.
 * Running out of time is no error: `ended`, which may be NULL, tells. */
ANE_CHECKED ane_error* ane_fence_wait(ane_fence* fence, int64_t timeout_ns, bool* ended);
/** A descriptor that polls as readable once the run has ended, well or not. It is the fence's:
 * do not read or close it, and stop watching it before releasing the fence. */
ANE_CHECKED ane_error* ane_fence_get_fd(ane_fence* fence, int* fd);
/** The run goes on. */
ANE_API void ane_fence_release(ane_fence* fence);

#ifdef __cplusplus
}
#endif

#endif
