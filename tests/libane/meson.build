subdir('datapath')
subdir('uapi')
