project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'debug=false'])

executable('fit', 'fit.cpp', dependencies: subproject('sso').get_variable('sso_dep'))
