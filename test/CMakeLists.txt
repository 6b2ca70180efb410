# Host code that the suites share.
add_library(test_support STATIC support/matrix.cpp support/numbers.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC wavemma::wavemma GTest::gtest PRIVATE wavemma_warnings)

foreach(folder attention bench compat compile docs gemm host layout model package plot ptx rtc runtime tools validation)
  add_subdirectory(${folder})
endforeach()
