package_sources = files(
  '__init__.py',
  '__init__.pyi',
  '_abi.py',
  '_commands.py',
  '_compiler.py',
  '_devices.py',
  '_errors.py',
  '_files.py',
  '_instance.py',
  '_library.py',
  '_locations.py',
  '_model.py',
  '_program.py',
  '_programs.py',
  '_report.py',
  '_reserve.py',
  '_session.py',
  '_surfaces.py',
  '_takeover.py',
  '_tensors.py',
  '_waiting.py',
  'onnxruntime.py',
  'py.typed',
)

# With these links and locations, PYTHONPATH=build/libane/python finds a package that works.
package_names = []
foreach source : package_sources
  package_names += import('fs').name(source)
endforeach
custom_target(
  'python-package',
  input: package_sources,
  output: package_names,
  command: [find_program('ln'), '-srf', '@INPUT@', '@OUTDIR@'],
  build_by_default: true,
)
configure_file(
  input: '../locations.json.in',
  output: 'locations.json',
  configuration: {
    'version': meson.project_version(),
    'package': 'libane/python/ane',
    'libraries': 'libane',
    'onnxruntime': 'libane/onnxruntime',
    'shim': 'libane/legacy',
    'commands': 'tools',
  },
)

subdir('_frigate')
