subdir('registers')
