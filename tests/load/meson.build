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
