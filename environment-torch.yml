# PyTorch brings MKL, so it lives apart from environment.yml. The peers of the benchmark, the
# libtorch adapter, the plots and the training study run here.
name: sso-torch
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu
  - cxx-compiler
  - ninja
  - xtensor>=0.27
  - xsimd
  - onednn
  - nlohmann_json
  - numpy
  - scipy
  - safetensors
  - huggingface_hub
  - matplotlib-base
  - mypy
  - pytest
  - pip
  - pip:
      - pytorch_optimizer
      - transformers
