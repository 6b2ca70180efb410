# What the command-line programs share.
add_library(wavemma_tools_common STATIC output_file.cpp words.cpp)
target_include_directories(wavemma_tools_common PUBLIC ..)
target_link_libraries(wavemma_tools_common PUBLIC wavemma::wavemma PRIVATE wavemma_warnings)
