# SPDX-License-Identifier: MIT
"""ane/ane.h and ane/compiler.h as ctypes sees them, as far as this package uses them.

The tests compare every structure, constant and prototype here with the headers.
"""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any, ClassVar

ANE_ERROR_INPUT = 1
ANE_ERROR_SYSTEM = 2
ANE_FILE_UNKNOWN = 0
ANE_FILE_ANEP = 1
ANE_FILE_ANEC = 2
ANE_TENSOR_STATE = 1 << 0
ANE_TENSOR_UNKNOWN_RANK = 1 << 1
ANE_TENSOR_VARIES = 1 << 2
ANE_TENSOR_PER_TOKEN = 1 << 3
ANE_TENSOR_MASK = 1 << 4
ANE_TENSOR_POSITIONS = 1 << 5
ANE_HOST_AS_NEEDED = 0
ANE_HOST_NEVER = 1
ANE_COMPILE_ATTESTED_ONLY = 1 << 0
ANE_COMPILE_NO_RESCALE = 1 << 1
ANE_COMPILE_CACHED = 1 << 5
ANE_PROGRAM_SHARE_WEIGHTS = 1 << 0
ANE_WEIGHTS_FP16 = 0
ANE_WEIGHTS_INT8 = 1
ANE_WEIGHTS_PALETTE4 = 2

Sizes = POINTER(c_int64)


class Sized(Structure):
    """A structure that begins with its size. It may stop short of the header's last members."""

    _fields_: ClassVar[tuple[tuple[str, Any], ...]] = (("size", c_size_t),)

    def __init__(self, **members: Any) -> None:
        super().__init__(size=sizeof(self), **members)


class DeviceOptions(Sized):
    _fields_ = (("threads", c_size_t),)


class DeviceDescription(Sized):
    _fields_ = (("name", c_char_p), ("problem", c_char_p), ("notice", c_char_p))


class ProgramOptions(Sized):
    _fields_ = (("flags", c_uint64),)


class ProgramInfo(Sized):
    _fields_ = (
        ("format", c_uint64),
        ("entry_count", c_size_t),
        ("weight_bytes", c_uint64),
        ("warning_count", c_size_t),
        ("warnings", POINTER(c_char_p)),
        ("context", c_int64),
    )


class EntryInfo(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("host_node_count", c_size_t),
        ("task_count", c_size_t),
        ("unattested_task_count", c_size_t),
        ("dram_bytes", c_uint64),
        ("engine_macs", c_uint64),
        ("host_macs", c_uint64),
        ("modelled_seconds", c_double),
    )


class TensorInfo(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_uint32),
        ("flags", c_uint32),
        ("rank", c_size_t),
        ("shape", Sizes),
        ("varying_axis", c_size_t),
    )


class TensorLayout(Sized):
    _fields_ = (
        ("slot", c_size_t),
        ("slot_bytes", c_uint64),
        ("offset", c_uint64),
        ("type", c_uint64),
        ("rank", c_size_t),
        ("sizes", Sizes),
        ("strides", Sizes),
    )


class HostNodeInfo(Sized):
    _fields_ = (("name", c_char_p), ("op", c_char_p), ("reason", c_char_p))


class TaskInfo(Sized):
    _fields_ = (("job", c_size_t), ("layer", c_char_p))


class InstanceOptions(Sized):
    _fields_ = (("entry", c_size_t), ("priority", c_int64))


class RunInfo(Sized):
    _fields_ = (
        ("overflowed", c_uint64),
        ("overflow_task", c_size_t),
        ("entry", c_size_t),
        ("overflow_count", c_size_t),
        ("oversized_node", c_char_p),
    )


class OverflowInfo(Sized):
    _fields_ = (("task", c_size_t), ("in_accumulator", c_uint64))


class Array(Sized):
    _fields_ = (
        ("type", c_uint64),
        ("rank", c_size_t),
        ("shape", Sizes),
        ("data", c_void_p),
        ("bytes", c_size_t),
    )


class BlobInfo(Sized):
    _fields_ = (("from_cache", c_uint64), ("warning", c_char_p))


class ModelOptions(Sized):
    _fields_ = (("path", c_char_p),)


class MissingInfo(Sized):
    _fields_ = (("shape_of", c_char_p), ("value_of", c_char_p))


class CompileOptions(Sized):
    _fields_ = (
        ("format", c_uint32),
        ("host_use", c_uint32),
        ("flags", c_uint64),
        ("dump_phase", c_char_p),
        ("dump", c_void_p),
        ("dump_context", c_void_p),
        ("weights", c_uint64),
        ("context", c_int64),
        ("bucket_count", c_size_t),
        ("buckets", Sizes),
        ("cache_directory", c_char_p),
        ("cache_bytes", c_uint64),
        ("missing", POINTER(MissingInfo)),
    )


class Failure(c_void_p):
    """The result of a call that can fail: an ane_error, or NULL."""


# A handle or memory; where a call puts a new handle; a string; an index or a count.
_AT, _NEW, _TEXT, _SIZE = c_void_p, POINTER(c_void_p), c_char_p, c_size_t

# Each function's result, and then its parameters.
Prototypes = dict[str, tuple[Any, ...]]

RUNTIME: Prototypes = {
    "ane_error_get_kind": (c_uint32, _AT),
    "ane_error_get_message": (_TEXT, _AT),
    "ane_error_release": (None, _AT),
    "ane_type_name": (_TEXT, c_uint32),
    "ane_device_open": (Failure, _TEXT, POINTER(DeviceOptions), _NEW),
    "ane_device_describe": (Failure, _AT, POINTER(DeviceDescription)),
    "ane_device_release": (None, _AT),
    "ane_device_list_create": (Failure, _NEW),
    "ane_device_list_count": (_SIZE, _AT),
    "ane_device_list_describe": (Failure, _AT, _SIZE, POINTER(DeviceDescription)),
    "ane_device_list_release": (None, _AT),
    "ane_program_identify": (c_uint32, _AT, _SIZE),
    "ane_program_load": (Failure, _AT, _TEXT, POINTER(ProgramOptions), _NEW),
    "ane_program_load_memory": (Failure, _AT, _AT, _SIZE, POINTER(ProgramOptions), _NEW),
    "ane_program_release": (None, _AT),
    "ane_program_describe": (Failure, _AT, POINTER(ProgramInfo)),
    "ane_program_describe_entry": (Failure, _AT, _SIZE, POINTER(EntryInfo)),
    "ane_program_describe_input": (Failure, _AT, _SIZE, _SIZE, POINTER(TensorInfo)),
    "ane_program_describe_output": (Failure, _AT, _SIZE, _SIZE, POINTER(TensorInfo)),
    "ane_program_locate_input": (Failure, _AT, _SIZE, _SIZE, POINTER(TensorLayout)),
    "ane_program_locate_output": (Failure, _AT, _SIZE, _SIZE, POINTER(TensorLayout)),
    "ane_program_describe_host_node": (Failure, _AT, _SIZE, _SIZE, POINTER(HostNodeInfo)),
    "ane_program_describe_task": (Failure, _AT, _SIZE, _SIZE, POINTER(TaskInfo)),
    "ane_instance_create": (Failure, _AT, POINTER(InstanceOptions), _NEW),
    "ane_instance_release": (None, _AT),
    "ane_instance_set_input": (Failure, _AT, _SIZE, c_uint32, _AT, _SIZE),
    "ane_instance_get_output": (Failure, _AT, _SIZE, c_uint32, _AT, _SIZE),
    "ane_instance_get_output_length": (Failure, _AT, _SIZE, POINTER(c_int64)),
    "ane_instance_reset_state": (Failure, _AT),
    "ane_instance_get_state_length": (Failure, _AT, POINTER(c_int64)),
    "ane_instance_rewind_state": (Failure, _AT, c_int64),
    "ane_instance_submit": (Failure, _AT, _AT, _NEW),
    "ane_instance_describe_run": (Failure, _AT, POINTER(RunInfo)),
    "ane_instance_describe_overflow": (Failure, _AT, _SIZE, POINTER(OverflowInfo)),
    "ane_fence_wait": (Failure, _AT, c_int64, POINTER(c_bool)),
    "ane_fence_get_fd": (Failure, _AT, POINTER(c_int)),
    "ane_fence_release": (None, _AT),
}

COMPILER: Prototypes = {
    "ane_blob_data": (_AT, _AT),
    "ane_blob_size": (_SIZE, _AT),
    "ane_blob_describe": (Failure, _AT, POINTER(BlobInfo)),
    "ane_blob_release": (None, _AT),
    "ane_model_open_memory": (Failure, _AT, _SIZE, POINTER(ModelOptions), _NEW),
    "ane_model_input_count": (_SIZE, _AT),
    "ane_model_describe_input": (Failure, _AT, _SIZE, POINTER(TensorInfo)),
    "ane_model_output_name": (_TEXT, _AT, _SIZE),
    "ane_model_data_file": (_TEXT, _AT, _SIZE),
    "ane_model_release": (None, _AT),
    "ane_compiler_create": (Failure, _AT, _NEW),
    "ane_compiler_release": (None, _AT),
    "ane_compiler_set_shape": (Failure, _AT, _TEXT, Sizes, _SIZE),
    "ane_compiler_set_constant": (Failure, _AT, _TEXT, POINTER(Array)),
    "ane_compiler_set_hint": (Failure, _AT, _TEXT, POINTER(Array)),
    "ane_compiler_add_state": (Failure, _AT, _TEXT, _TEXT),
    "ane_compiler_add_samples": (Failure, _AT, _TEXT, POINTER(Array)),
    "ane_compiler_compile": (Failure, _AT, POINTER(CompileOptions), _NEW),
}
