subdir('graph')
subdir('program')
subdir('onnx')
subdir('phases')
