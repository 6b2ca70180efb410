add_executable(host_test layout_test.cpp numeric_test.cpp)
add_executable(isa_test isa_test.cpp)
foreach(program host_test isa_test)
  target_link_libraries(${program} PRIVATE test_support wavemma_warnings GTest::gtest_main)
  target_compile_options(${program} PRIVATE -O1)
  add_test(NAME ${program} COMMAND ${program})
endforeach()

set(WAVEMMA_ISA_DIR "${PROJECT_SOURCE_DIR}/../shared/isa" CACHE PATH
    "AMD's instruction and layout tables, to check the library's against")
target_compile_definitions(isa_test PRIVATE WAVEMMA_ISA_DIR="${WAVEMMA_ISA_DIR}")
set_tests_properties(isa_test PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:")
