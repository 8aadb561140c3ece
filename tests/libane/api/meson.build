test(
  'api',
  executable(
    'api-test',
    files('api_test.cpp', 'cache_test.cpp', 'compiler_test.cpp', 'disk_cache_test.cpp'),
    dependencies: [unit_dep, libane_compiler_dep, compiler_dep, program_dep],
    build_by_default: false,
  ),
  timeout: 300,
)

# The guest runs it too.
test(
  'asynchronous',
  executable(
    'asynchronous-tests',
    files('dma_buf_test.cpp', 'jobs_test.cpp', 'loop_test.cpp', 'sharing_test.cpp'),
    dependencies: [unit_dep, libane_dep, compiler_dep, program_dep],
    build_by_default: false,
  ),
  timeout: 300,
)

test(
  'runtime',
  executable(
    'runtime-test',
    files('elements_test.cpp', 'runtime_test.cpp'),
    dependencies: [unit_dep, runtime_dep, compiler_dep],
    build_by_default: false,
  ),
  # The Python tests run it.
  depends: count_allocations,
  timeout: 300,
)

test(
  'api-from-c',
  executable(
    'from-c',
    'from_c.c',
    dependencies: libane_compiler_dep,
    override_options: ['c_std=c99', 'warning_level=3', 'werror=true'],
    build_by_default: false,
  ),
)
