test(
  'graph',
  executable(
    'test-graph',
    files('test_evaluate.cpp', 'test_graph.cpp'),
    dependencies: [graph_dep, unit_dep],
    build_by_default: false,
  ),
  suite: 'compiler',
)
