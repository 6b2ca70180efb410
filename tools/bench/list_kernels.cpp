// Prints the WAVEMMA_BENCH_TYPES that wavemma-bench needs for these flags, for scripts/run.
#include <iostream>
#include <set>
#include <sstream>

#include "host/options.hpp"

int main(int argc, char** argv) {
  using namespace wavemma::bench;
  std::set<std::string> words;
  try {
    std::ostringstream help;
    const std::optional<options> settings = parse_options(argc, argv, false, help);
    if (!settings || settings->list) return 0;
    for (const problem& p : settings->problems) words.insert(kernel_name(p));
  } catch (const std::exception&) {
    return 0;  // The benchmark will refuse them itself, and needs no kernels for that.
  }
  for (const std::string& word : words) std::cout << word << ';';
  return 0;
}
