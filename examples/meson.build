subdir('demo')
subdir('numerical')
subdir('policies')
