test(
  'mock',
  executable(
    'mock-tests',
    'address_space_test.cpp',
    'builtin_test.cpp',
    'driver_test.cpp',
    'switches_test.cpp',
    'task_manager_test.cpp',
    dependencies: [kernel_core_dep, mock_dep, target_dep, transport_dep, unit_dep],
    build_by_default: false,
  ),
  suite: 'mock',
  timeout: 300,
)
