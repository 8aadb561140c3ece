program_lib = static_library(
  'program',
  files(
    'anec.cpp',
    'anec_binding.cpp',
    'anec_file.cpp',
    'anep.cpp',
    'check.cpp',
    'formats.cpp',
    'hwx.cpp',
    'layout.cpp',
    'manifest.cpp',
    'message_pack.cpp',
    'weight_check.cpp',
    'weight_uses.cpp',
  ),
  dependencies: [graph_dep, target_dep, json_dep, kernel_core_dep, dependency('libxxhash')],
)
program_dep = declare_dependency(link_with: program_lib, dependencies: [graph_dep, target_dep])
