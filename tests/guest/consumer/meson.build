project('consumer', 'cpp', default_options: ['debug=false'])

executable('fit', 'fit.cpp', dependencies: subproject('sso').get_variable('sso_dep'))
