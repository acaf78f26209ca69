# tests/torch/test_ablate.py tests the ablate program, on files that PyTorch writes.
test('ablation',
  executable('ablation_test', 'ablation_test.cpp', dependencies: [sso_dep, catch2_dep],
    override_options: ['optimization=0']),
  suite: 'portable', timeout: 120)
