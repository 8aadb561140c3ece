# Only ONNX Runtime's headers are needed: whoever loads the plugin passes it the functions.
wanted = get_option('onnxruntime')
given_headers = get_option('onnxruntime_headers')
if wanted.disabled() or (wanted.auto() and meson.is_cross_build() and given_headers == '')
  subdir_done()
endif

search = run_command(
  find_program(meson.project_source_root() / 'tools/setup/onnxruntime-headers'),
  '--find',
  given_headers == '' ? [] : given_headers,
  check: false,
)
if search.returncode() != 0
  missing = 'The plugin for ONNX Runtime needs its headers, 1.24 or later'
  if given_headers != ''
    error(missing + ', and they are not in ' + given_headers)
  elif wanted.enabled()
    error(missing + ': run tools/setup/onnxruntime-headers')
  endif
  message(missing + '. To build it, run tools/setup/onnxruntime-headers and reconfigure.')
  subdir_done()
endif

shared_module(
  'ane-onnxruntime',
  files(
    'claim.cpp',
    'extract.cpp',
    'factory.cpp',
    'graph.cpp',
    'log.cpp',
    'partition.cpp',
    'provider.cpp',
    'settings.cpp',
    'subgraph.cpp',
    'variant.cpp',
  ),
  include_directories: [
    root_include,
    include_directories(search.stdout().strip(), is_system: true),
  ],
  dependencies: [libane_compiler_dep, onnx_schema_dep, support_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,--no-undefined',
    # Unregistering would otherwise unload protobuf's schema, which cannot be registered twice.
    '-Wl,-z,nodelete',
  ],
  link_depends: 'exports.map',
  kwargs: loaded_library,
)
