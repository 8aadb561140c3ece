subdir('registers')

libdrm_dep = dependency('libdrm', include_type: 'system')
uapi_dep = declare_dependency(
  include_directories: root_include,
  dependencies: libdrm_dep.partial_dependency(compile_args: true, includes: true),
)
