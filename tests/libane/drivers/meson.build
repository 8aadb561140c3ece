test(
  'drivers',
  executable(
    'drivers-test',
    files('adapter_test.cpp', 'obstacles_test.cpp', 'old_mock_test.cpp', 'old_runtime_test.cpp'),
    dependencies: [uapi_client_dep, runtime_dep, compiler_dep],
    build_by_default: false,
  ),
  timeout: 300,
)
