test(
  'compiler-phases',
  executable(
    'phases-test',
    files(
      'builder.cpp',
      'cost_test.cpp',
      'constants_test.cpp',
      'emit_test.cpp',
      'evidence_test.cpp',
      'fuse_test.cpp',
      'legalize_test.cpp',
      'partition_test.cpp',
      'schedule_test.cpp',
    ),
    dependencies: [unit_dep, compiler_dep],
    build_by_default: false,
  ),
  workdir: meson.project_source_root(),
)
