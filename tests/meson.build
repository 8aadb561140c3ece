cmocka_dep = dependency('cmocka', required: false, disabler: true)
unit_main = static_library(
  'unit-main',
  'support/main.cpp',
  include_directories: root_include,
  dependencies: cmocka_dep,
  build_by_default: false,
)
unit_dep = declare_dependency(
  link_with: unit_main,
  # Tests take longer to compile than to run.
  compile_args: '-O1',
  include_directories: root_include,
  dependencies: [cmocka_dep, fmt_dep],
)

# Test programs are not part of the default target; `meson test` builds them.
subdir('bench')
subdir('kernel')
subdir('compiler')
subdir('libane')
subdir('fuzz')
subdir('load')
subdir('qemu')
