# What `./dev` builds, tests and lints with.
name: sso
channels: [conda-forge]
dependencies:
  - cxx-compiler
  - meson
  - ninja
  - cmake
  - pkg-config
  - xtensor
  - xtensor-blas
  - xsimd
  - openblas=*=openmp*
  - onednn
  - catch2
  - cli11
  - nlohmann_json
  - eigen
  - mpich
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  - ruff
