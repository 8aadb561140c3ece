subdir('mock')
subdir('transport')

public_include = include_directories('include')
install_headers(
  'include/ane/ane.h',
  'include/ane/ane.hpp',
  'include/ane/compiler.h',
  'include/ane/compiler.hpp',
  'include/ane/loop.h',
  'include/ane/loop.hpp',
  subdir: 'ane',
)
version_define = '-DANE_VERSION="@0@"'.format(meson.project_version())

runtime_lib = static_library(
  'runtime',
  files(
    'runtime/cache.cpp',
    'runtime/device.cpp',
    'runtime/driver.cpp',
    'runtime/elements.cpp',
    'runtime/fence.cpp',
    'runtime/homes.cpp',
    'runtime/instance.cpp',
    'runtime/loaded_program.cpp',
    'runtime/machine.cpp',
    'runtime/loop.cpp',
    'runtime/needs.cpp',
    'runtime/objects.cpp',
    'runtime/obstacles.cpp',
    'runtime/origins.cpp',
    'runtime/planes.cpp',
    'runtime/polled_events.cpp',
    'runtime/program_load.cpp',
    'runtime/quotas.cpp',
    'runtime/ring_events.cpp',
    'runtime/routes.cpp',
    'runtime/weight_sharing.cpp',
    'runtime/workspace.cpp',
  ),
  dependencies: [
    program_dep,
    transport_dep,
    threads_dep,
    dependency('libhwy'),
    dependency('liburing', version: '>= 2.3'),
  ],
)
runtime_dep = declare_dependency(
  link_with: runtime_lib,
  dependencies: [program_dep, transport_dep, threads_dep],
)

subdir('legacy/library')

libane = shared_library(
  'ane',
  files('api/basics.cpp', 'api/device.cpp', 'api/instance.cpp', 'api/loop.cpp', 'api/program.cpp'),
  cpp_args: version_define,
  include_directories: public_include,
  dependencies: [runtime_dep, legacy_dep],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libane.map',
  link_depends: 'libane.map',
  kwargs: linked_library,
)
libane_dep = declare_dependency(link_with: libane, include_directories: public_include)

# Separate, so that programs which only run compiled models need no protobuf.
libane_compiler = shared_library(
  'ane-compiler',
  files(
    'compiler/api.cpp',
    'compiler/cache_key.cpp',
    'compiler/disk_cache.cpp',
    'compiler/request.cpp',
  ),
  dependencies: [libane_dep, decode_dep, program_dep, survey_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libane-compiler.map',
    # The cache of programs is keyed by it.
    '-Wl,--build-id',
  ],
  link_depends: 'libane-compiler.map',
  kwargs: linked_library,
)
libane_compiler_dep = declare_dependency(link_with: libane_compiler, dependencies: libane_dep)

subdir('legacy')
subdir('onnxruntime')
subdir('python')
