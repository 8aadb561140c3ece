transport_dep = declare_dependency(
  link_with: static_library(
    'ane-transport',
    'mock/address_space.cpp',
    'mock/buffer.cpp',
    'mock/dispatch.cpp',
    'mock/engine.cpp',
    'mock/fence.cpp',
    'mock/file.cpp',
    'mock/legacy.cpp',
    'mock/program.cpp',
    'mock/scheduler.cpp',
    'mock/sync_objects.cpp',
    'node.cpp',
    dependencies: [kernel_core_dep, libdrm_dep, mock_dep, threads_dep],
  ),
  dependencies: uapi_dep,
)
