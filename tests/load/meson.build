load_workload_deps = [target_dep, uapi_dep]
load_workload_dep = declare_dependency(
  link_with: static_library(
    'load-workload',
    'connection.cpp',
    'workload.cpp',
    dependencies: load_workload_deps,
    build_by_default: false,
  ),
  dependencies: load_workload_deps,
)

# Whole, because nothing names its replacements for `new` and `delete`.
census_dep = declare_dependency(
  link_whole: static_library(
    'load-census',
    'allocations.cpp',
    'census.cpp',
    include_directories: root_include,
    dependencies: fmt_dep,
    build_by_default: false,
  ),
)

mock_load = executable(
  'mock-load',
  'mock_load.cpp',
  dependencies: [census_dep, kernel_core_dep, load_workload_dep, threads_dep, transport_dep],
  build_by_default: false,
)
foreach name, switches : {'': 'scrub=0', '-scrubbed': 'scrub=1'}
  test('load' + name, mock_load, args: ['2000', switches], suite: 'load', timeout: 300)
endforeach

if not meson.can_run_host_binaries()
  subdir_done()
endif

# The objects of libane.so are linked in, as these look behind its handles.
load_tests = executable(
  'load-tests',
  'clients_test.cpp',
  'scarcity_test.cpp',
  'skew_test.cpp',
  objects: libane.extract_all_objects(recursive: false),
  include_directories: public_include,
  dependencies: [census_dep, kernel_core_dep, load_workload_dep, runtime_dep, unit_dep],
  build_by_default: false,
)
load_programs = custom_target(
  'load-programs',
  output: ['accumulate.anep', 'hanging.anep', 'relu.anep', 'shuffle.anep'],
  command: [
    executable(
      'write-load-programs',
      'write_programs.cpp',
      dependencies: [compiler_dep, program_dep],
      build_by_default: false,
    ),
    '@OUTDIR@',
  ],
)
test(
  'clients',
  load_tests,
  depends: load_programs,
  env: {'ANE_LOAD_PROGRAMS': meson.current_build_dir()},
  suite: 'load',
  timeout: 300,
)
