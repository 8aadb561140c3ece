test(
  'graph',
  executable(
    'test-graph',
    files('test_allowance.cpp', 'test_evaluate.cpp', 'test_graph.cpp', 'test_views.cpp'),
    dependencies: [graph_dep, unit_dep],
    build_by_default: false,
  ),
  suite: 'compiler',
)
