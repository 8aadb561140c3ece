uapi_client_deps = [kernel_core_dep, target_dep, transport_dep, unit_dep]
uapi_client_dep = declare_dependency(
  link_with: static_library(
    'uapi-client',
    'client.cpp',
    dependencies: uapi_client_deps,
    build_by_default: false,
  ),
  dependencies: uapi_client_deps,
)

test(
  'uapi',
  executable(
    'uapi-tests',
    'buffer_test.cpp',
    'context_test.cpp',
    'hang_test.cpp',
    'isolation_test.cpp',
    'legacy_test.cpp',
    'limits_test.cpp',
    'prime_test.cpp',
    'program_test.cpp',
    'query_test.cpp',
    'queues_test.cpp',
    'request_test.cpp',
    'status_test.cpp',
    'submit_test.cpp',
    'sync_test.cpp',
    '../../qemu/guest/node.cpp',
    dependencies: [runtime_dep, uapi_client_dep],
    build_by_default: false,
  ),
  suite: 'uapi',
  timeout: 300,
)
