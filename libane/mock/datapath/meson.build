datapath_needs = [registers_dep, fmt_dep, dependency('libhwy'), dependency('tbb'), threads_dep]
datapath_lib = static_library(
  'datapath',
  files(
    'coefficients.cpp',
    'datapath.cpp',
    'forms.cpp',
    'dram_hazards.cpp',
    'kernel_memory.cpp',
    'l2.cpp',
    'l2_hazards.cpp',
    'mac_array.cpp',
    'neural_engine.cpp',
    'output_stage.cpp',
    'planar_engine.cpp',
    'planar_lanes.cpp',
    'rules.cpp',
    'table.cpp',
    'task.cpp',
    'tile_buffers.cpp',
    'tile_dma.cpp',
    'transpose.cpp',
    'unexplained.cpp',
    'windows.cpp',
    'workers.cpp',
  ),
  dependencies: datapath_needs,
)
datapath_dep = declare_dependency(link_with: datapath_lib, dependencies: datapath_needs)
