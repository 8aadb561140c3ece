# Part of libane.so, so that -lane serves existing programs too.
legacy_dep = declare_dependency(
  link_whole: static_library(
    'ane-legacy',
    files('api.cpp', 'channels.cpp', 'engine.cpp', 'network.cpp', 'tiles.cpp'),
    dependencies: [runtime_dep, kernel_core_headers_dep],
  ),
)
