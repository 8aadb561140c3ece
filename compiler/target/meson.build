target_lib = static_library(
  'target',
  files(
    'cores.cpp',
    'cost.cpp',
    'cost_estimate.cpp',
    'cycles.cpp',
    'evidence.cpp',
    'footprint.cpp',
    'form.cpp',
    'jobs.cpp',
    'task.cpp',
    'task_stream.cpp',
    'tiling.cpp',
  ),
  dependencies: [registers_dep, support_dep],
)
target_dep = declare_dependency(
  link_with: target_lib,
  dependencies: [registers_dep, support_dep],
)
