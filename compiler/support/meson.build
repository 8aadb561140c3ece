support_lib = static_library(
  'support',
  files('byte_buffer.cpp', 'digest.cpp', 'file.cpp', 'half.cpp', 'parallel.cpp', 'printable.cpp'),
  include_directories: root_include,
  dependencies: [eigen_dep, fmt_dep, threads_dep, dependency('libxxhash')],
)
support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: root_include,
  dependencies: [fmt_dep, threads_dep],
)
