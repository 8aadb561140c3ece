# A library, so that test_planted_faults.py can link it with a damaged state machine.
queue_explorer = static_library(
  'queue-explorer',
  'hardware.cpp',
  'main.cpp',
  'search.cpp',
  'world.cpp',
  dependencies: [kernel_core_headers_dep, dependency('libxxhash')],
  build_by_default: false,
)
test(
  'exploration',
  executable(
    'explore-queues',
    link_whole: queue_explorer,
    dependencies: [kernel_core_dep, dependency('libxxhash')],
    build_by_default: false,
  ),
  suite: 'kernel',
  timeout: 600,
)
