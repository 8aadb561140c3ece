subdir('datapath')
subdir('mock')
subdir('uapi')
