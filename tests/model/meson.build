test('safetensors',
  executable('safetensors_test', 'safetensors_test.cpp', dependencies: [sso_dep, catch2_dep],
    override_options: ['optimization=0']),
  suite: 'portable', timeout: 120)
