# tests/qemu/build makes these twice: the model for the host, the guest's tests for arm64.
shared_library(
  'ane-model',
  'device/model.cpp',
  dependencies: mock_dep,
  build_by_default: false,
)
executable(
  'driver-tests',
  'guest/child.cpp',
  'guest/crowd_test.cpp',
  'guest/failing_allocations.cpp',
  'guest/isolation_test.cpp',
  'guest/lifetime_test.cpp',
  'guest/node.cpp',
  'guest/node_test.cpp',
  'guest/sharing_test.cpp',
  dependencies: [load_workload_dep, uapi_client_dep],
  build_by_default: false,
)
shared_module(
  'version-skew',
  'guest/version_skew.cpp',
  dependencies: uapi_dep,
  build_by_default: false,
)

# A first run builds an emulator and a kernel, so plain `meson test` leaves this suite out.
add_test_setup('default', exclude_suites: 'qemu', is_default: true)
# Meson would have malloc() fill QEMU's memory, which is slow.
environment = {'ANE_BUILD_DIR': meson.project_build_root(), 'MALLOC_PERTURB_': '0'}
test(
  'build',
  find_program('build'),
  env: environment,
  suite: 'qemu',
  is_parallel: false,
  priority: 1,
  timeout: 0,
)
# The longest come first.
foreach topic : [
  'switches',
  'load',
  'sharing',
  'fallbacks',
  'uapi',
  'recovery',
  'power',
  'platform',
  'network',
  'observability',
  'sources',
]
  test(
    topic,
    find_program('run'),
    args: files('test_@0@.py'.format(topic)),
    env: environment,
    suite: 'qemu',
    timeout: 0,
  )
endforeach
