foreach name : ['custom_msign', 'frobenius_sphere', 'normuon']
  test(name,
    executable(name, name + '.cpp', dependencies: sso_dep, override_options: ['optimization=0']),
    timeout: 300)
endforeach
