executable('ablate', 'ablate/main.cpp',
  dependencies: [sso_dep, lapack_dep, json_dep, cli11_dep],
  cpp_args: '-DSSO_DEMO="@0@"'.format(meson.project_build_root() / 'examples/demo/demo'),
  build_by_default: false)
