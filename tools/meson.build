# What every tool needs. It is apart so that ane-selftest links no compiler.
console_dependencies = [support_dep, json_dep, threads_dep]
console_lib = static_library(
  'console',
  files('cli/arguments.cpp', 'cli/console.cpp'),
  cpp_args: version_define,
  include_directories: public_include,
  dependencies: [console_dependencies, dependency('CLI11', include_type: 'system')],
)
console_dep = declare_dependency(link_with: console_lib, dependencies: console_dependencies)

cli_dependencies = [libane_compiler_dep, console_dep]

stb_image_lib = static_library('stb-image', 'cli/stb_image.c', override_options: 'warning_level=0')
cli_lib = static_library(
  'cli',
  files(
    'cli/compilation.cpp',
    'cli/destinations.cpp',
    'cli/facts.cpp',
    'cli/image_input.cpp',
    'cli/inputs.cpp',
    'cli/npy.cpp',
    'cli/picture.cpp',
  ),
  cpp_args: version_define,
  link_with: stb_image_lib,
  dependencies: cli_dependencies,
)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_dependencies)

executable(
  'ane-run',
  files(
    'ane-run/compare.cpp',
    'ane-run/faults.cpp',
    'ane-run/main.cpp',
    'ane-run/outputs.cpp',
    'ane-run/report.cpp',
    'ane-run/run.cpp',
    'ane-run/session.cpp',
    'ane-run/tokens.cpp',
    'ane-run/trace.cpp',
  ),
  dependencies: cli_dep,
  kwargs: installed_command,
)

# glibc's allocator slows down as a large graph fragments its heap. Sanitizers bring their own.
allocator_dep = cpp.find_library('tbbmalloc_proxy', required: false)
executable(
  'ane-compile',
  files('ane-compile/main.cpp'),
  dependencies: [cli_dep, get_option('b_sanitize') == 'none' ? allocator_dep : []],
  kwargs: installed_command,
)

executable(
  'ane-dump',
  files(
    'ane-dump/describe.cpp',
    'ane-dump/l2_map.cpp',
    'ane-dump/l2_use.cpp',
    'ane-dump/main.cpp',
    'ane-dump/print.cpp',
    'ane-dump/roofline.cpp',
    'ane-dump/svg.cpp',
    'ane-dump/timeline.cpp',
  ),
  dependencies: [cli_dep, program_dep],
  kwargs: installed_command,
)

executable(
  'ane-selftest',
  files(
    'ane-selftest/bench.cpp',
    'ane-selftest/client.cpp',
    'ane-selftest/finding.cpp',
    'ane-selftest/main.cpp',
    'ane-selftest/print.cpp',
    'ane-selftest/probes/apple.cpp',
    'ane-selftest/probes/arithmetic.cpp',
    'ane-selftest/probes/catalogue.cpp',
    'ane-selftest/probes/driver.cpp',
    'ane-selftest/probes/forms.cpp',
    'ane-selftest/probes/l2.cpp',
    'ane-selftest/probes/samples.cpp',
    'ane-selftest/probes/silicon.cpp',
    'ane-selftest/probes/weights.cpp',
    'ane-selftest/report.cpp',
    'ane-selftest/session.cpp',
    'ane-selftest/system.cpp',
    'ane-selftest/trial/streams.cpp',
    'ane-selftest/trial/tasks.cpp',
    'ane-selftest/trial/transfers.cpp',
    'ane-selftest/trial/trial.cpp',
    'ane-selftest/trial/values.cpp',
  ),
  cpp_args: version_define,
  dependencies: [console_dep, runtime_dep],
  kwargs: installed_command,
)
