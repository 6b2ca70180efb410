set(environment "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}" "WAVEMMA_LAYOUT=$<TARGET_FILE:wavemma-layout>")
set(python "${CMAKE_COMMAND}" -E env ${environment} "${Python3_EXECUTABLE}" -B)

add_test(NAME layout.program COMMAND ${python} -m unittest layout_test.Drawings layout_test.CommandLine)
add_custom_target(update-pictures VERBATIM
  COMMAND ${python} -c "__import__('layout_test').update_pictures()")
add_dependencies(update-pictures wavemma-layout)

set(models ${WAVEMMA_MODELS})
if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  set(models "")
elseif(WAVEMMA_TEST_LEVEL STREQUAL "regression")
  list(FILTER models INCLUDE REGEX "^(gfx942|gfx1100-w64|gfx1201|sm_90a)$")
endif()
foreach(model IN LISTS models)
  wavemma_add_executable(layout_probe.${model} MODEL ${model} SOURCES probe.cpp)
  target_link_libraries(layout_probe.${model} PRIVATE wavemma_warnings)
  target_compile_options(layout_probe.${model} PRIVATE -O0)
  add_test(NAME layout.model-${model} COMMAND ${python} -m unittest layout_test.Kernels)
  set_property(TEST layout.model-${model} PROPERTY ENVIRONMENT
    WAVEMMA_GPU=${model} "WAVEMMA_PROBE=$<TARGET_FILE:layout_probe.${model}>")
endforeach()
