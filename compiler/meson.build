subdir('support')
subdir('graph')
subdir('target')
subdir('program')
subdir('onnx')

compiler_lib = static_library(
  'phases',
  files(
    'allocate/allocate.cpp',
    'allocate/arena.cpp',
    'allocate/constant_pool.cpp',
    'assemble.cpp',
    'compile.cpp',
    'emit/coefficients.cpp',
    'emit/computation.cpp',
    'emit/emit.cpp',
    'emit/movement.cpp',
    'emit/palette.cpp',
    'emit/table.cpp',
    'emit/weight_order.cpp',
    'fuse/arithmetic.cpp',
    'fuse/attention.cpp',
    'fuse/exponentials.cpp',
    'fuse/fold.cpp',
    'fuse/fuse.cpp',
    'fuse/gates.cpp',
    'fuse/linear_forms.cpp',
    'fuse/movement.cpp',
    'fuse/norms.cpp',
    'legalize/convolution.cpp',
    'legalize/functions.cpp',
    'legalize/indexing.cpp',
    'legalize/legalize.cpp',
    'legalize/logic.cpp',
    'legalize/products.cpp',
    'legalize/reduction.cpp',
    'legalize/windows.cpp',
    'lower/arithmetic.cpp',
    'lower/axes.cpp',
    'lower/cache.cpp',
    'lower/cached_products.cpp',
    'lower/lanes.cpp',
    'lower/layout.cpp',
    'lower/lower.cpp',
    'lower/movement.cpp',
    'lower/product.cpp',
    'lower/store.cpp',
    'partition/boundary.cpp',
    'partition/constraints.cpp',
    'partition/exactness.cpp',
    'partition/placement.cpp',
    'partition/segments.cpp',
    'partition/stages.cpp',
    'precision/eviction.cpp',
    'precision/gates.cpp',
    'precision/inputs.cpp',
    'precision/large_values.cpp',
    'precision/masks.cpp',
    'precision/ranges.cpp',
    'precision/squares.cpp',
    'precision/sums.cpp',
    'prepare.cpp',
    'rewrite/patterns.cpp',
    'rewrite/rewriter.cpp',
    'schedule/absorb.cpp',
    'schedule/attest.cpp',
    'schedule/broadcast.cpp',
    'schedule/channel_scales.cpp',
    'schedule/compress.cpp',
    'schedule/cut.cpp',
    'schedule/relayout.cpp',
    'schedule/residency.cpp',
    'schedule/schedule.cpp',
    'schedule/sparsity.cpp',
    'schedule/temporaries.cpp',
  ),
  dependencies: [graph_dep, target_dep],
)
compiler_dep = declare_dependency(link_with: compiler_lib, dependencies: [graph_dep, target_dep])

subdir('decode')

operator_page = meson.project_source_root() / 'Documentation/operators.md'
operator_page_writer = executable(
  'write-operator-page',
  'operator_page.cpp',
  dependencies: [compiler_dep, onnx_dep],
  build_by_default: false,
)
if meson.can_run_host_binaries()
  run_target('operator-page', command: [operator_page_writer, 'write', operator_page])
endif
