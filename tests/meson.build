subdir('step')
subdir('model')
subdir('lab')
subdir('guest')
