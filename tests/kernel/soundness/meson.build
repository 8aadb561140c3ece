mutate_programs = executable(
  'mutate-programs',
  'edits.cpp',
  'execution.cpp',
  'main.cpp',
  'mutation.cpp',
  dependencies: [kernel_core_dep, mock_dep, program_dep, dependency('dl')],
  build_by_default: false,
)
