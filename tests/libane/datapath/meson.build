test(
  'datapath',
  executable(
    'test-datapath',
    files(
      'layer.cpp',
      'reference.cpp',
      'rig.cpp',
      'tables.cpp',
      'test_arithmetic.cpp',
      'test_convolution.cpp',
      'test_faults.cpp',
      'test_hazards.cpp',
      'test_memory.cpp',
      'test_overflow.cpp',
      'test_planar.cpp',
      'test_probes.cpp',
      'test_table.cpp',
    ),
    dependencies: [unit_dep, datapath_dep],
    build_by_default: false,
  ),
  timeout: 300,
)
