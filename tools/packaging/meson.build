# What an installation has beside the libraries, their headers and the commands.
datadir = get_option('datadir')
mandir = get_option('mandir')

# The flags are spelled out: given the targets, Meson would also require what they are built from.
pkgconfig = import('pkgconfig')
library_path = ['-L${libdir}'] + (install_rpath == '' ? [] : ['-Wl,-rpath,${libdir}'])
foreach name, library : {
  'ane': {
    'description': 'Runs compiled programs on Apple\'s Neural Engine',
    # The second has the earlier stack's ane.h.
    'subdirs': ['.', 'libane'],
  },
  'ane-compiler': {
    'description': 'Compiles ONNX models for Apple\'s Neural Engine',
    'requires': 'ane = ' + meson.project_version(),
  },
}
  foreach spelling : [name, 'lib' + name]
    pkgconfig.generate(name: spelling, libraries: library_path + ['-l' + name], kwargs: library)
  endforeach
endforeach

built_commands = []
foreach name : ['ane-compile', 'ane-dump', 'ane-run', 'ane-selftest']
  custom_target(
    name + '-help',
    input: 'man' / name + '.1.in',
    output: [name + '.1', name, '_' + name, name + '.fish'],
    command: [
      python,
      '-B',
      files('commands/write_files.py'),
      name,
      meson.project_version(),
      '@INPUT@',
      '@OUTPUT@',
    ],
    depend_files: files(
      'commands/completions.py',
      'commands/man_page.py',
      'commands/table.json',
      'commands/table.py',
    ),
    install: true,
    install_dir: [
      mandir / 'man1',
      datadir / 'bash-completion/completions',
      datadir / 'zsh/site-functions',
      datadir / 'fish/vendor_completions.d',
    ],
  )
  built_commands += meson.project_build_root() / 'tools' / name
endforeach
run_target('option-table', command: [python, '-B', files('commands/table.py'), built_commands])

configure_file(
  input: 'man/libane.3.in',
  output: 'libane.3',
  configuration: {'VERSION': meson.project_version()},
  install_dir: mandir / 'man3',
)

install_subdir('../../Documentation', strip_directory: true, install_dir: datadir / 'doc/libane')
install_data(
  '../example/classify.py',
  '../example/detect.py',
  '../example/embed.py',
  '../example/generate.py',
  '../example/labels.txt',
  '../example/shapes.onnx',
  '../example/star.jpg',
  install_dir: datadir / 'ane/example',
)

if target_python.found()
  subdir('frigate')
endif
