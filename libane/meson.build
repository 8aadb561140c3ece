subdir('mock')
subdir('transport')
