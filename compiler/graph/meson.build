graph_lib = static_library(
  'graph',
  files(
    'allowance.cpp',
    'demand.cpp',
    'evaluate.cpp',
    'float_array.cpp',
    'float_view.cpp',
    'graph.cpp',
    'host/elementwise.cpp',
    'host/movement.cpp',
    'host/products.cpp',
    'host/reductions.cpp',
    'host/sampling.cpp',
    'host/scratch_pool.cpp',
    'host/selection.cpp',
    'interpret.cpp',
    'print.cpp',
    'shape_rules.cpp',
    'summary.cpp',
    'tensor.cpp',
    'view_folding.cpp',
  ),
  dependencies: [support_dep, eigen_dep, threads_dep],
)
graph_dep = declare_dependency(
  link_with: graph_lib,
  dependencies: [support_dep, threads_dep],
)
