subdir('datapath')
subdir('mock')
subdir('uapi')
subdir('api')
