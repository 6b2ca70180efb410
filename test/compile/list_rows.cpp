// Prints the index and name of each row of the instruction table that the named target has.
#include <wavemma/target/instruction_table.hpp>

#include <iostream>

int main(int argc, char** argv) {
  using namespace wavemma::detail;
  for (int i = 0; i < instruction_count; ++i) {
    const instruction& row = instruction_table<>::rows[i];
    if (argc == 2 && parse_target(argv[1]).is(row.targets) && row.waves == 1)
      std::cout << i << ' ' << row.name << '\n';
  }
}
