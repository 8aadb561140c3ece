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

# The Python to install the package for. A cross build has to be told where its packages go.
wheel = get_option('wheel')
if wheel
  target_python = import('python').find_installation()
elif meson.is_cross_build() and get_option('python.purelibdir') == ''
  target_python = disabler()
else
  target_python = import('python').find_installation('python3', required: false)
endif

# How to install a command, a library that programs link, and one that they load by its path.
if wheel
  install_rpath = '$ORIGIN'
  installed_command = {
    'install': true,
    'install_dir': target_python.get_install_dir(pure: false) / 'ane' / 'native',
    'install_tag': 'python-runtime',
    'install_rpath': install_rpath,
    # Before Meson 1.6, meson-python leaves a file with the run path that it was built with.
    'build_rpath': install_rpath,
  }
  # A wheel has no symbolic links, so the file has to have the name that programs ask for.
  linked_library = installed_command + {'soversion': '0'}
  loaded_library = installed_command
else
  # The loader looks in /usr by itself.
  install_rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
  installed_command = {'install': true, 'install_rpath': install_rpath}
  linked_library = installed_command + {'version': '0.1.0'}
  loaded_library = installed_command + {'install_dir': get_option('libdir') / 'ane'}
endif

# Each part may use only those above it.
subdir('kernel')
subdir('compiler')
subdir('libane')
subdir('tools')
if not wheel
  subdir('tools/packaging')
  subdir('tests')
endif
