decode_lib = static_library(
  'decode',
  files('calibrate.cpp', 'decode.cpp', 'decoder.cpp', 'history.cpp', 'padding.cpp'),
  dependencies: [compiler_dep, onnx_dep],
)
decode_dep = declare_dependency(link_with: decode_lib, dependencies: [compiler_dep, onnx_dep])
