test(
  'program',
  executable(
    'program-test',
    files('anec_test.cpp', 'anep_test.cpp', 'reencode_test.cpp'),
    dependencies: [unit_dep, program_dep, json_dep, dependency('libxxhash')],
    build_by_default: false,
  ),
  timeout: 300,
)

executable('reencode-tasks', 'reencode_tasks.cpp', dependencies: program_dep)
