subdir('graph')
subdir('program')
subdir('onnx')
