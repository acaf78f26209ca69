# conda-forge's mpich.pc also lists MPICH's own dependencies, and one of them cannot be linked.
mpich_dep = [
  mpi_dep.partial_dependency(compile_args: true),
  cxx.find_library(cxx.find_library('mpich', required: false).found() ? 'mpich' : 'mpi'),
]

demo = executable('demo', 'main.cpp', 'options.cpp', 'rules.cpp',
  cpp_args: '-DSSO_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  dependencies: [sso_dep, cli11_dep, mpich_dep])
