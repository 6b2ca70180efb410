function(add_python_test name class)
  wavemma_add_check(tools.${name} ${ARGN} COMMAND Python3::Interpreter -B -m unittest ${class})
  set_property(TEST tools.${name} APPEND PROPERTY ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tools" "CMAKE=${CMAKE_COMMAND}")
endfunction()

add_python_test(rewrite rewrite_test)
add_python_test(command-line command_line_test)
add_python_test(model build_test.Model NEEDS MODEL)
add_python_test(amd build_test.Amd NEEDS HIP)
add_python_test(nvidia build_test.Nvidia NEEDS CUDA)
add_python_test(cmake-model cmake_test.Model NEEDS MODEL)
add_python_test(cmake-amd cmake_test.Amd NEEDS HIP)

find_program(WAVEMMA_CLANG NAMES clang++-22 clang++-19)
if(WAVEMMA_CLANG)
  add_python_test(model-clang build_test.Model NEEDS MODEL)
  set_property(TEST tools.model-clang PROPERTY ENVIRONMENT_MODIFICATION "CXX=set:${WAVEMMA_CLANG}")
endif()
