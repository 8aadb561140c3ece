ane_model = declare_dependency(
  dependencies: cc.find_library('ane-model', dirs: meson.project_build_root()),
  link_args: '-Wl,-rpath,$ORIGIN',
)
specific_ss.add(
  when: 'CONFIG_ARM_VIRT',
  if_true: [files('ane.c', 'dart.c', 'machine.c', 'pmgr.c', 'soc.c', 'switches.c'), ane_model],
)
