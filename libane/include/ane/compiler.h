/* SPDX-License-Identifier: MIT */
/* libane-compiler: turns ONNX models into programs. The conventions are those of ane.h. */
#ifndef ANE_COMPILER_H
#define ANE_COMPILER_H

#include <ane/ane.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A parsed ONNX model. It can be compiled many times, by several threads at once. */
typedef struct ane_model ane_model;
/** What one compilation is told about a model's inputs. One thread at a time may use it. */
typedef struct ane_compiler ane_compiler;
/** Bytes that the library made. */
typedef struct ane_blob ane_blob;

/** A dense row-major array. Calls copy it, and convert it to the type that the model declares. */
typedef struct ane_array {
    size_t size;
    uint64_t type; /**< An ane_type. */
    size_t rank;
    const int64_t* shape;
    const void* data;
    size_t bytes;
} ane_array;

typedef struct ane_blob_info {
    size_t size;
    uint64_t from_cache; /**< 1 if ANE_COMPILE_CACHED saved compiling it, and otherwise 0. */
    const char* warning; /**< Why the cache could not be used, or NULL. Show it to the user. */
} ane_blob_info;

ANE_API const void* ane_blob_data(const ane_blob* blob);
ANE_API size_t ane_blob_size(const ane_blob* blob);
ANE_CHECKED ane_error* ane_blob_describe(const ane_blob* blob, ane_blob_info* info);
ANE_API void ane_blob_release(ane_blob* blob);

/** Decodes a serialised TensorProto, a `.pb` file. `array` points into `storage`. */
ANE_CHECKED ane_error* ane_array_from_onnx(const void* data, size_t bytes, ane_array* array,
                                           ane_blob** storage);

/* Models */

typedef struct ane_model_options {
    size_t size;
    /** The model's file, for ane_model_open_memory(). Errors name it, and external data is looked
     * for beside it. Without it, a model with external data is refused. */
    const char* path;
    /** If not NULL, it is asked for each initializer of the main graph whose data is external. If
     * it returns true, the raw data that it gives is copied before the next call, and no file is
     * read for that one. */
    bool (*find_data)(void* context, const char* initializer, const void** data, size_t* bytes);
    void* find_data_context;
} ane_model_options;

/** What a node would be in a program. */
typedef uint32_t ane_node_support;
enum {
    ANE_NODE_REFUSED = 0,    /**< The compiler refuses a model that needs it. */
    ANE_NODE_HEAVY_HOST = 1, /**< Much work for the host, which another runtime may do faster. */
    ANE_NODE_LIGHT = 2,      /**< It is folded, moves data, or is little work for the host. */
    ANE_NODE_ARITHMETIC = 3, /**< The engine can compute it. */
    ANE_NODE_LAYER = 4,      /**< Likewise, and it has convolutions or matrix products. */
};

typedef struct ane_node_info {
    size_t size;
    const char* name;
    const char* op;
    uint64_t support;   /**< An ane_node_support. */
    const char* reason; /**< For ANE_NODE_REFUSED and ANE_NODE_HEAVY_HOST; otherwise NULL. */
    /** 1, or 0 if it was judged by its operator and types alone, as it depends on an input's value
     * or on a shape that could not be guessed. */
    uint64_t tried;
} ane_node_info;

ANE_CHECKED ane_error* ane_model_open(const char* path, const ane_model_options* options,
                                      ane_model** model);
/** The bytes are not needed afterwards. */
ANE_CHECKED ane_error* ane_model_open_memory(const void* data, size_t bytes,
                                             const ane_model_options* options, ane_model** model);
/** The inputs as the model declares them, leaving out those that have an initializer. */
ANE_API size_t ane_model_input_count(const ane_model* model);
ANE_CHECKED ane_error* ane_model_describe_input(const ane_model* model, size_t index,
                                                ane_tensor_info* info);
/** The name of each output in turn, and then NULL. */
ANE_API const char* ane_model_output_name(const ane_model* model, size_t index);
/** The path of each file that holds external data in turn, and then NULL. Compiling reads them. */
ANE_API const char* ane_model_data_file(const ane_model* model, size_t index);
/** The nodes of the main graph, in the file's order, with calls of its functions inlined. */
ANE_API size_t ane_model_node_count(const ane_model* model);
/**
 * Says whether a node is supported. The first call converts the whole model on trial, with guesses
 * for dynamic dimensions, and with the declared shapes of what refused nodes give. Compiling may
 * still refuse a model for its size, or for the shapes that it is given.
 */
ANE_CHECKED ane_error* ane_model_describe_node(const ane_model* model, size_t index,
                                               ane_node_info* info);
ANE_API void ane_model_release(ane_model* model);

/* Compiling */

typedef uint32_t ane_host_use;
enum {
    ANE_HOST_AS_NEEDED = 0, /**< The host runs what the engine cannot. */
    ANE_HOST_NEVER = 1,     /**< Refuse a model that needs the host. */
    ANE_HOST_ALWAYS = 2,    /**< Run all of it in fp32 on the host: a reference to compare with. */
};

enum {
    /** Use no descriptor form that rests on a guess. */
    ANE_COMPILE_ATTESTED_ONLY = 1 << 0,
    /** Round weights to fp16 as the model gives them, with no scaling for accuracy. */
    ANE_COMPILE_NO_RESCALE = 1 << 1,
    /** Give each input and output an NCHW buffer of its own. ANE_FILE_ANEC implies it. */
    ANE_COMPILE_PLAIN_SURFACES = 1 << 2,
    /** Add each named float value that survives fusion as an output, after the model's own. */
    ANE_COMPILE_EXPOSE_LAYERS = 1 << 3,
    /** Start an ANE_FILE_ANEC's payload at 0x800, not 0x1000, for eiln's current libane. */
    ANE_COMPILE_SHORT_ANEC_HEADER = 1 << 4,
    /** Look for the program in the cache on disk, and add it if it is not there. A cache that
     * cannot be used is no error. An ANE_FILE_ANEC, or a compilation with a dump, passes it by. */
    ANE_COMPILE_CACHED = 1 << 5,
};

/** How weights are stored. Arithmetic is fp16 with each. */
typedef uint32_t ane_weight_format;
enum {
    ANE_WEIGHTS_FP16 = 0,     /**< Sparse where that is smaller. */
    ANE_WEIGHTS_INT8 = 1,     /**< Lossy, and its encoding rests on a guess. */
    ANE_WEIGHTS_PALETTE4 = 2, /**< Likewise: 4-bit indices into a palette. */
};

/** What a compilation failed for want of. The names last as long as the model. */
typedef struct ane_missing_info {
    size_t size;
    const char* shape_of; /**< An input with dimensions that have to be fixed, or NULL. */
    const char* value_of; /**< An input that decides a shape or an axis but has no hint, or NULL. */
} ane_missing_info;

typedef struct ane_compile_options {
    size_t size;
    ane_file_format format; /**< ANE_FILE_ANEP, the default, or ANE_FILE_ANEC. */
    ane_host_use host_use;
    uint64_t flags; /**< ANE_COMPILE_... */
    /** If not NULL, `dump` gets the model as text after this phase. The text is for people. */
    const char* dump_phase;
    void (*dump)(void* context, const char* text);
    void* dump_context;
    uint64_t weights; /**< An ane_weight_format, widened to leave no padding. */
    /** For state that grows: the most tokens that it holds. 0 is the largest bucket, or 1024. */
    int64_t context;
    /** The lengths to compile for, besides `context`. By default, each is a quarter of the last. */
    size_t bucket_count;
    const int64_t* buckets;
    /** With ANE_COMPILE_CACHED. By default $ANE_CACHE_DIR, or $XDG_CACHE_HOME/ane/programs. */
    const char* cache_directory;
    uint64_t cache_bytes; /**< Beyond this the least recently used go. 0 is 4 GiB. */
    /** If not NULL, it is filled in, whether or not the compilation succeeds. */
    ane_missing_info* missing;
} ane_compile_options;

/** The name of each phase in turn, and then NULL. */
ANE_API const char* ane_compiler_phase_name(size_t index);

ANE_CHECKED ane_error* ane_compiler_create(ane_model* model, ane_compiler** compiler);
ANE_API void ane_compiler_release(ane_compiler* compiler);

/** Fixes an input's dynamic dimensions. A lone dynamic batch defaults to 1. */
ANE_CHECKED ane_error* ane_compiler_set_shape(ane_compiler* compiler, const char* input,
                                              const int64_t* shape, size_t rank);
/** Fixes an input's value. The program no longer has that input. */
ANE_CHECKED ane_error* ane_compiler_set_constant(ane_compiler* compiler, const char* input,
                                                 const ane_array* value);
/**
 * The same, but only if the input turns out to decide a shape or an axis. If every input has a
 * hint, the first nodes also stay on the host where fp16 would get them wrong for these values.
 */
ANE_CHECKED ane_error* ane_compiler_set_hint(ane_compiler* compiler, const char* input,
                                             const ane_array* value);
/**
 * After each run, `input` takes the value of `output` without leaving the device. If each name has
 * one `*`, every input that matches is paired with the output that has the same text there.
 * If the input has a dynamic length to which the output adds a token, as past keys and values do,
 * the state grows: see "Growing state" in ane.h.
 */
ANE_CHECKED ane_error* ane_compiler_add_state(ane_compiler* compiler, const char* input,
                                              const char* output);
/**
 * Adds samples of an input, from which to choose fp16-safe scales: one, or several along a leading
 * axis. Every input but state then needs the same number of samples, or a single one, or a hint.
 * With state that grows, the samples are sequences of tokens, and need no mask or positions.
 */
ANE_CHECKED ane_error* ane_compiler_add_samples(ane_compiler* compiler, const char* input,
                                                const ane_array* samples);

/** Gives the contents of a program file. The same model and settings give the same bytes. */
ANE_CHECKED ane_error* ane_compiler_compile(const ane_compiler* compiler,
                                            const ane_compile_options* options, ane_blob** program);

#ifdef __cplusplus
}
#endif

#endif
