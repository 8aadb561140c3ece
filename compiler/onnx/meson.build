# Only the protobuf schema is used. Distributions ship no pkg-config file for it, and its CMake
# package would also link the checker and shape inference.
protobuf_dep = dependency('protobuf', include_type: 'system')
onnx_schema_dep = declare_dependency(
  compile_args: ['-DONNX_ML=1', '-DONNX_NAMESPACE=onnx'],
  dependencies: [meson.get_compiler('cpp').find_library('onnx_proto'), protobuf_dep],
)

onnx_lib = static_library(
  'importer',
  files(
    'builder.cpp',
    'conversion.cpp',
    'document.cpp',
    'graph_importer.cpp',
    'inputs.cpp',
    'model.cpp',
    'node_order.cpp',
    'operator_table.cpp',
    'operators/activations.cpp',
    'operators/arithmetic.cpp',
    'operators/convolution.cpp',
    'operators/indexing.cpp',
    'operators/matrices.cpp',
    'operators/normalization.cpp',
    'operators/pooling.cpp',
    'operators/reductions.cpp',
    'operators/reshaping.cpp',
    'operators/resizing.cpp',
    'operators/values.cpp',
    'operators/windows.cpp',
    'stored_tensor.cpp',
  ),
  dependencies: [graph_dep, onnx_schema_dep],
)
onnx_dep = declare_dependency(link_with: onnx_lib, dependencies: graph_dep)
