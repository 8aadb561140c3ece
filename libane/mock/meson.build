subdir('datapath')

mock_deps = [datapath_dep, registers_dep, fmt_dep]
mock_dep = declare_dependency(
  link_with: static_library(
    'ane-mock',
    'event_fifo.cpp',
    'switches.cpp',
    'task_chain.cpp',
    'task_manager.cpp',
    dependencies: mock_deps,
  ),
  dependencies: mock_deps,
)
