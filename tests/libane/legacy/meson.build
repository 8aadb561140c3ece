# The Python tests compile these against an installed copy. This is for the linter.
foreach name : ['old_contract', 'old_halves', 'old_header', 'old_ioctls']
  executable(
    name,
    name + '.c',
    include_directories: include_directories('../../../libane/legacy/include'),
    dependencies: [libane_dep, threads_dep],
    build_by_default: false,
  )
endforeach
