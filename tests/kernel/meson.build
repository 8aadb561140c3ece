kernel_tests = executable(
  'kernel-tests',
  'args_test.cpp',
  'clients_test.cpp',
  'early_ring_test.cpp',
  'engine_test.cpp',
  'pause_test.cpp',
  'registers_test.cpp',
  'validator_test.cpp',
  'watch_test.cpp',
  dependencies: [kernel_core_dep, target_dep, unit_dep],
  build_by_default: false,
)
# The Python tests feed it Apple's programs; `depends` has it built with the other tests.
validate_stream = executable(
  'validate-stream',
  'validate_stream.cpp',
  dependencies: kernel_core_dep,
  build_by_default: false,
)
subdir('exploration')
subdir('soundness')
test(
  'kernel',
  kernel_tests,
  depends: [validate_stream, mutate_programs],
  suite: 'kernel',
  timeout: 300,
)
