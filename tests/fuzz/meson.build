# Never built: it tells clang-tidy how to read these sources. tests/fuzz/run builds the fuzzers.
static_library(
  'fuzz-sources',
  files(
    'allowance.cpp',
    'anep_mutator.cpp',
    'evaluation.cpp',
    'harness.cpp',
    'onnx_mutator.cpp',
    'program_use.cpp',
    'targets/anec.cpp',
    'targets/anep.cpp',
    'targets/hwx.cpp',
    'targets/npy.cpp',
    'targets/onnx.cpp',
    'targets/validator.cpp',
  ),
  include_directories: public_include,
  dependencies: [json_dep, kernel_core_dep, onnx_schema_dep, program_dep],
  build_by_default: false,
)
