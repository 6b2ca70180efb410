add_executable(support_matrix main.cpp)
target_link_libraries(support_matrix PRIVATE test_support wavemma_warnings)

set(page "${PROJECT_SOURCE_DIR}/docs/support.md")
add_custom_target(update-support
  COMMAND support_matrix > support.md
  COMMAND "${CMAKE_COMMAND}" -E copy support.md "${page}")

add_test(NAME support-page COMMAND sh -c
  [["$0" | diff -u "$1" - || { echo "$1 is stale: build the target update-support"; exit 1; }]]
  $<TARGET_FILE:support_matrix> "${page}")
