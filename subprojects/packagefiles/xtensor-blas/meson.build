project('xtensor-blas', version: '0.23.0')

xtensor_blas_dep = declare_dependency(
  include_directories: include_directories('include', is_system: true))
meson.override_dependency('xtensor-blas', xtensor_blas_dep)
# sso is header-only, so its users need these headers too.
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
