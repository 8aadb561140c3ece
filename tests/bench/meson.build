count_allocations = executable(
  'count-allocations',
  'count_allocations.cpp',
  objects: libane.extract_all_objects(recursive: false),
  include_directories: public_include,
  dependencies: runtime_dep,
  build_by_default: false,
)
