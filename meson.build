project('sso', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'optimization=2', 'debug=false'],
)

cxx = meson.get_compiler('cpp')

xtensor_dep = dependency('xtensor', version: '>=0.24', include_type: 'system')
xsimd_dep = dependency('xsimd', version: '>=8', include_type: 'system')
# Only sso/lapack.hpp and sso/io/ need these two. Debian's xtensor-blas has no pkg-config file.
lapack_dep = declare_dependency()
if not cxx.has_header('xtensor-blas/xlinalg.hpp', dependencies: xtensor_dep)
  lapack_dep = dependency('xtensor-blas', include_type: 'system', required: get_option('tests'))
endif
json_dep = dependency('nlohmann_json', include_type: 'system', required: get_option('tests'))

blas_deps = []
foreach name : get_option('blas')
  blas = dependency(name, method: 'pkg-config', required: false)
  blas = blas.found() ? blas : cxx.find_library(name)
  # We declare CBLAS ourselves, and OpenBLAS's compiler flags would turn OpenMP on.
  blas_deps += blas.partial_dependency(link_args: true, links: true)
endforeach

openmp_dep = dependency('openmp', required: get_option('openmp'))
onednn_dep = cxx.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.hpp',
  required: get_option('onednn'))
sso_defines = onednn_dep.found() ? ['-DSSO_USE_ONEDNN'] : []

sso_dep = declare_dependency(
  include_directories: 'include',
  compile_args: sso_defines,
  dependencies: [xtensor_dep, xsimd_dep, lapack_dep, json_dep, blas_deps, openmp_dep, onednn_dep,
    dependency('threads')],
)
meson.override_dependency('sso', sso_dep)

summary({'BLAS': get_option('blas'), 'oneDNN': onednn_dep.found(), 'OpenMP': openmp_dep.found()},
  bool_yn: true)

if not meson.is_subproject()
  subdir('packaging')
endif

if get_option('tests')
  cli11_dep = dependency('CLI11', include_type: 'system')
  eigen_dep = dependency('eigen3', include_type: 'system')
  mpi_dep = dependency('mpich', include_type: 'system')

  catch2 = dependency('catch2', include_type: 'system')
  if catch2.version().version_compare('>=3')
    catch2_main = dependency('catch2-with-main', include_type: 'system')
  else
    catch2_main = declare_dependency(
      link_with: static_library('catch2_main', 'tests/support/catch2_main.cpp', dependencies: catch2,
        override_options: ['optimization=0']),
      dependencies: catch2,
    )
  endif
  catch2_dep = declare_dependency(include_directories: 'tests', dependencies: catch2_main)

  subdir('examples')
  subdir('lab')
  subdir('tests')
  subdir('bench')
  subdir('bench/model')
endif
