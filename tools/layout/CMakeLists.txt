find_package(CLI11 REQUIRED)

add_executable(wavemma-layout fragment_map.cpp main.cpp svg.cpp text.cpp)
target_link_libraries(wavemma-layout PRIVATE
  wavemma::wavemma wavemma_tools_common wavemma_warnings CLI11::CLI11)
set_target_properties(wavemma-layout PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# It runs for milliseconds, and optimising CLI11 would take longer than all the rest of its build.
target_compile_options(wavemma-layout PRIVATE -O0)
