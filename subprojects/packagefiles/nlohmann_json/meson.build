project('nlohmann_json', version: '3.12.0')

nlohmann_json_dep = declare_dependency(
  include_directories: include_directories('include', is_system: true))
meson.override_dependency('nlohmann_json', nlohmann_json_dep)
# sso is header-only, so its users need these headers too.
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
