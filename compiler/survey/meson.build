survey_lib = static_library('survey', 'survey.cpp', dependencies: [compiler_dep, onnx_dep])
survey_dep = declare_dependency(link_with: survey_lib, dependencies: [compiler_dep, onnx_dep])
