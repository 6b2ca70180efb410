find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(bench_host_test
  measure_test.cpp options_test.cpp output_test.cpp reference_test.cpp suite_test.cpp
  timing_test.cpp tune_test.cpp)
target_compile_definitions(bench_host_test PRIVATE "FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
target_link_libraries(bench_host_test PRIVATE
  wavemma_bench_host wavemma_warnings GTest::gtest_main nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
add_test(NAME bench.host COMMAND bench_host_test)
# These compute little, and GoogleTest and the JSON library are slow to optimise.
set_source_files_properties(options_test.cpp output_test.cpp suite_test.cpp timing_test.cpp tune_test.cpp
  operator_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(measure_test.cpp reference_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(NOT WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  target_sources(bench_host_test PRIVATE operator_test.cpp plain_operators.cpp)
endif()

# Ragged in every extent, and small enough for an emulator, which has no graphs.
foreach(kernel IN LISTS wavemma_bench_kernels)
  string(REPLACE "-" ";" parts ${kernel})
  list(POP_FRONT parts type output layouts)
  set(alpha -2)
  if(output STREQUAL "i32")
    set(alpha -40000) # Some results saturate.
  endif()
  wavemma_add_test(bench.${kernel} wavemma-bench --type ${type} --output-type ${output}
    --layout ${layouts}r --size 37x21x70 --batch 1,3 --lda 72 --ldb 75 --ldd 24 --alpha ${alpha} --beta 3
    --timing events --warmup 0 --iterations 1)
endforeach()

foreach(kernel IN LISTS wavemma_bench_operators)
  string(REPLACE "-" ";" parts ${kernel})
  list(POP_FRONT parts operator type form)
  set(flags --size 37x75x160)
  if(operator STREQUAL "quantized")
    list(APPEND flags --weights ${form} --group 96)
  elseif(operator STREQUAL "scaled")
    set(flags --size 37x139x272)
  elseif(operator MATCHES "attention")
    math(EXPR head_size "${form} - 8")
    set(flags --size 2x4x75x${head_size} --key-heads 2 --window 50 --soft-cap 2)
  endif()
  wavemma_add_test(bench.${kernel} wavemma-bench --operator ${operator} --type ${type} ${flags}
    --timing events --warmup 0 --iterations 1)
endforeach()

add_test(NAME bench.scripts COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/scripts_test.py"
  $<TARGET_FILE:bench_list_kernels> "${CMAKE_COMMAND}")

if("f16" IN_LIST wavemma_bench_types)
  get_target_property(places wavemma-bench WAVEMMA_PLACES)
  list(FILTER places INCLUDE REGEX "^model")
  foreach(place IN LISTS places)
    add_test(NAME bench.cli.${place} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/cli_test.py"
      $<TARGET_FILE:wavemma-bench.${place}> ${wavemma_bench_kernels} ${wavemma_bench_operators})
  endforeach()
endif()
