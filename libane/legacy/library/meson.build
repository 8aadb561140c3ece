legacy_dep = declare_dependency()
