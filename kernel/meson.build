subdir('registers')

libdrm_dep = dependency('libdrm', include_type: 'system')
uapi_dep = declare_dependency(
  include_directories: root_include,
  dependencies: libdrm_dep.partial_dependency(compile_args: true, includes: true),
)

# The part of the driver that needs no kernel; userspace/ stands in for the kernel's headers.
kernel_core_headers_dep = declare_dependency(
  include_directories: include_directories('.', 'userspace'),
  dependencies: [registers_dep, uapi_dep],
)
kernel_core = static_library(
  'ane-core',
  'ane_args.c',
  'ane_builtin.c',
  'ane_engine.c',
  'ane_history.c',
  'ane_program.c',
  'ane_queue.c',
  'ane_quota.c',
  'ane_refusal.c',
  'ane_settings.c',
  'ane_slot.c',
  'ane_task.c',
  'ane_tm.c',
  'ane_watch.c',
  c_args: ['-Wframe-larger-than=512', '-Wvla', '-Wdeclaration-after-statement'],
  dependencies: kernel_core_headers_dep,
)
kernel_core_dep = declare_dependency(link_with: kernel_core, dependencies: kernel_core_headers_dep)
