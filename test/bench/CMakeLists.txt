find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(bench_host_test
  measure_test.cpp options_test.cpp output_test.cpp reference_test.cpp tune_test.cpp)
target_compile_definitions(bench_host_test PRIVATE "FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
target_link_libraries(bench_host_test PRIVATE
  wavemma_bench_host wavemma_warnings GTest::gtest_main nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
add_test(NAME bench.host COMMAND bench_host_test)

add_test(NAME bench.run_script COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run_script_test.py")

# Ragged in every extent, and small enough for an emulator.
if(wavemma_bench_types)
  wavemma_add_test(bench.built_types wavemma-bench --type ${wavemma_bench_types} --layout rcr,crc
    --size 37x21x70 --alpha -2 --beta 3 --warmup 0 --iterations 1)
endif()

if("f16" IN_LIST wavemma_bench_types)
  get_target_property(places wavemma-bench WAVEMMA_PLACES)
  list(FILTER places INCLUDE REGEX "^model")
  foreach(place IN LISTS places)
    add_test(NAME bench.cli.${place} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/cli_test.py"
      $<TARGET_FILE:wavemma-bench.${place}> ${wavemma_bench_types})
  endforeach()
endif()
