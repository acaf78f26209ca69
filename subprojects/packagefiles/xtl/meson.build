project('xtl', version: '0.8.2')

xtl_dep = declare_dependency(
  include_directories: include_directories('include', is_system: true))
meson.override_dependency('xtl', xtl_dep)
# sso is header-only, so its users need these headers too.
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
