# The command is the Python package's; pip makes its own launcher.
settings = {
  'VERSION': meson.project_version(),
  'PYTHON': target_python.full_path(),
  'BINDIR': locations['commands'],
  'PACKAGE': locations['package'],
}
configure_file(
  input: 'ane-frigate.in',
  output: 'ane-frigate',
  configuration: settings,
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
configure_file(
  input: 'ane-frigate.1.in',
  output: 'ane-frigate.1',
  configuration: settings,
  install_dir: mandir / 'man1',
)

# systemd looks in lib under /usr and /usr/local, whatever libdir is.
configure_file(
  input: 'ane-frigate.service.in',
  output: 'ane-frigate.service',
  configuration: settings,
  install_dir: 'lib/systemd/system',
)
install_data('sysusers.conf', rename: 'ane-frigate.conf', install_dir: 'lib/sysusers.d')
