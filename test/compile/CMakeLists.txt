# Checks that compile, and run nothing on a GPU or its model.
add_subdirectory("${PROJECT_SOURCE_DIR}/tools/support_matrix" support_matrix)

add_library(header_promises OBJECT promises.cpp)
add_executable(list_rows list_rows.cpp)
foreach(target header_promises list_rows)
  target_link_libraries(${target} PRIVATE wavemma::wavemma wavemma_warnings)
endforeach()

function(add_compile_test name tests)
  wavemma_add_check(compile.${name} ${ARGN} COMMAND Python3::Interpreter -B -m unittest -v ${tests})
  set_property(TEST compile.${name} APPEND PROPERTY ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tools"
    "LIST_ROWS=$<TARGET_FILE:list_rows>")
endfunction()

add_compile_test(refusals-coverage refusals_test.Refusals.test_coverage)
add_compile_test(refusals-host refusals_test.Refusals.test_host)
add_compile_test(refusals-model refusals_test.Refusals.test_model NEEDS MODEL)
add_compile_test(refusals-amd refusals_test.Refusals.test_hip NEEDS HIP)
add_compile_test(fast-math refusals_test.Refusals.test_fast_math NEEDS HIP)
add_compile_test(refusals-nvidia refusals_test.Refusals.test_cuda NEEDS CUDA)
add_compile_test(macros names_test.Macros NEEDS HIP)
add_compile_test(report report_test)
add_compile_test(codegen-amd codegen_test.Amd NEEDS HIP)
add_compile_test(codegen-nvidia codegen_test.Nvidia NEEDS CUDA)

if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  return()
endif()

wavemma_add_check(compile.baseline NEEDS HIP COMMAND "${PROJECT_SOURCE_DIR}/tools/codegen-report" --check)
set_tests_properties(compile.baseline PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")

add_compile_test(lookup names_test.Functions NEEDS HIP MODEL)
add_compile_test(gemm-amd codegen_test.Gemm NEEDS HIP)
add_compile_test(gemm-nvidia codegen_test.NvidiaGemm NEEDS CUDA)
add_compile_test(routes-amd targets_test.Amd.test_routes NEEDS HIP)
add_compile_test(variants-amd targets_test.Amd.test_variants NEEDS HIP)
add_compile_test(names-amd targets_test.Amd.test_names NEEDS HIP)
add_compile_test(targets-nvidia targets_test.Nvidia NEEDS CUDA)

add_compile_test(names-clang-19 targets_test.OldestClang)
set_tests_properties(compile.names-clang-19 PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=1")
