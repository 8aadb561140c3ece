register_generator = [python, '-B', files('generate.py')]

register_headers = custom_target(
  'register-headers',
  output: ['ane_regs.h', 'ane_fields.h'],
  command: [register_generator, '@OUTPUT@'],
  depend_files: files(
    'c_headers.py',
    'description.py',
    'task.toml',
    'task_manager.toml',
  ),
)
registers_dep = declare_dependency(sources: register_headers, include_directories: root_include)

run_target(
  'register-page',
  command: [register_generator, meson.project_source_root() / 'Documentation/registers.md'],
)
