operator_page = meson.project_source_root() / 'Documentation/operators.md'
test(
  'operator-table',
  executable(
    'test-operator-table',
    'test_operator_table.cpp',
    cpp_args: '-DOPERATOR_PAGE="@0@"'.format(operator_page),
    dependencies: [onnx_dep, unit_dep],
    build_by_default: false,
  ),
  suite: 'compiler',
)
