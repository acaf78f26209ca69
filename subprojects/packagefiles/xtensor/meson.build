project('xtensor', version: '0.27.1')

xtensor_dep = declare_dependency(
  include_directories: include_directories('include', is_system: true))
meson.override_dependency('xtensor', xtensor_dep)
# sso is header-only, so its users need these headers too.
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
