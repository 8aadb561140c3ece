if not get_option('wheel')
  install_headers('include/ane.h', 'include/ane_accel.h', 'include/ane_f16.h', subdir: 'libane')
endif

libane_python = shared_library(
  'ane_python',
  'python.c',
  include_directories: root_include,
  dependencies: libane_dep,
  kwargs: loaded_library,
)

libane_shim = shared_library(
  'ane-shim',
  files(
    'shim/descriptor_calls.cpp',
    'shim/device.cpp',
    'shim/entries.cpp',
    'shim/listing_calls.cpp',
    'shim/open_devices.cpp',
    'shim/status_calls.cpp',
  ),
  # The system's headers promise that paths are not null, and programs break that promise.
  cpp_args: '-fno-delete-null-pointer-checks',
  dependencies: [transport_dep, threads_dep, dependency('dl')],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'shim/shim.map',
  link_depends: 'shim/shim.map',
  kwargs: loaded_library,
)
