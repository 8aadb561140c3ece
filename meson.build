project(
  'libane',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=release',
    'c_std=gnu11',
    'cpp_std=c++20',
    'warning_level=2',
  ],
)

add_project_arguments(
  '-fvisibility=hidden',
  # The mock's results are specified to the bit; the compiler may not fuse its arithmetic.
  '-ffp-contract=off',
  '-Wno-missing-field-initializers',
  language: ['c', 'cpp'],
)

cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('< 13')
  # These misfire on std::string and fmt when GCC 12 inlines them.
  add_project_arguments('-Wno-restrict', '-Wno-stringop-overflow', language: 'cpp')
endif

root_include = include_directories('.')
python = find_program('python3')

eigen_dep = dependency('eigen3', include_type: 'system')
fmt_dep = dependency('fmt')
json_dep = dependency('nlohmann_json')
threads_dep = dependency('threads')

# The loader looks in /usr by itself.
install_rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
# How a library is installed that programs link, and one that they load by its path.
linked_library = {'version': '0.1.0', 'install': true, 'install_rpath': install_rpath}
loaded_library = {
  'install': true,
  'install_dir': get_option('libdir') / 'ane',
  'install_rpath': install_rpath,
}

# Each part may use only those above it.
subdir('kernel')
subdir('compiler')
subdir('libane')
subdir('tools')
subdir('tools/packaging')
subdir('tests')
