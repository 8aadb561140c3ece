cli_dependencies = [libane_compiler_dep, support_dep, json_dep, threads_dep]

stb_image_lib = static_library('stb-image', 'cli/stb_image.c', override_options: 'warning_level=0')
cli_lib = static_library(
  'cli',
  files(
    'cli/arguments.cpp',
    'cli/compilation.cpp',
    'cli/console.cpp',
    'cli/destinations.cpp',
    'cli/facts.cpp',
    'cli/image_input.cpp',
    'cli/inputs.cpp',
    'cli/npy.cpp',
    'cli/picture.cpp',
  ),
  cpp_args: version_define,
  link_with: stb_image_lib,
  dependencies: [cli_dependencies, dependency('CLI11', include_type: 'system')],
)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_dependencies)

executable(
  'ane-run',
  files(
    'ane-run/compare.cpp',
    'ane-run/main.cpp',
    'ane-run/outputs.cpp',
    'ane-run/report.cpp',
    'ane-run/session.cpp',
    'ane-run/trace.cpp',
  ),
  dependencies: cli_dep,
  install: true,
  install_rpath: install_rpath,
)

executable(
  'ane-compile',
  files('ane-compile/main.cpp'),
  dependencies: cli_dep,
  install: true,
  install_rpath: install_rpath,
)

executable(
  'ane-dump',
  files('ane-dump/describe.cpp', 'ane-dump/main.cpp', 'ane-dump/print.cpp'),
  dependencies: [cli_dep, program_dep],
  install: true,
  install_rpath: install_rpath,
)
