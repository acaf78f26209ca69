project('xtensor', version: '0.27.1')

meson.override_dependency('xtensor',
  declare_dependency(include_directories: include_directories('include', is_system: true)))
# sso is header-only, so its users need these headers too.
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
