subdir('ane')

# For ANE_ORT=1. The copies let site.addsitedir() take the build tree for an installation.
startup_sources = files('_ane_ort.py', 'ane-ort.pth')
foreach source : startup_sources
  import('fs').copyfile(source)
endforeach

if not target_python.found()
  subdir_done()
endif

package_dir = target_python.get_install_dir(pure: not wheel) / 'ane'
if wheel
  locations = {'package': '.'}
  foreach kind : ['libraries', 'onnxruntime', 'shim', 'commands']
    locations += {kind: 'native'}
  endforeach
else
  prefix = get_option('prefix')
  locations = {
    'package': prefix / package_dir,
    'libraries': prefix / get_option('libdir'),
    'onnxruntime': prefix / loaded_library['install_dir'],
    'shim': prefix / loaded_library['install_dir'],
    'commands': prefix / get_option('bindir'),
  }
endif

target_python.install_sources(package_sources, pure: not wheel, subdir: 'ane')
target_python.install_sources(startup_sources, pure: not wheel)
target_python.install_sources(frigate_sources, pure: not wheel, subdir: 'ane/_frigate')
configure_file(
  input: 'locations.json.in',
  output: 'locations.json',
  configuration: locations + {'version': meson.project_version()},
  install_dir: package_dir,
  install_tag: 'python-runtime',
)
