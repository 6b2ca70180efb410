// The host's half of the tests in which a kernel reports what its fragments hold.
#pragma once

#include "support/matrix.hpp"

namespace test {

/// One element of one lane.
struct slot {
  int row = 0;
  int col = 0;
  bool is_padding = false;
  bool is_copy = false;
  bool written = false;
  double value = 0;
};

/// Room for one fragment's slots. A kernel that reports several puts them this far apart.
inline constexpr int slots_each = 16384;

struct probe_arguments {
  const double* first = nullptr;
  const double* second = nullptr;
  slot* slots = nullptr;
  matrix_argument from;
  matrix_argument to;
  int rows = 0;
  int cols = 0;
  int* counts = nullptr;
};

struct fragment_info {
  int rows;
  int cols;
  format element;
};

using probe_launcher = void (*)(const probe_arguments&);

// Each takes the kernel of the same name in the tests.
void check_cast(fragment_info from, fragment_info to, bool transposes, probe_launcher launch);
void check_visits(fragment_info frag, probe_launcher launch);
void check_arithmetic(fragment_info frag, probe_launcher launch);
void check_reductions(fragment_info frag, probe_launcher launch);
void check_vector_memory(fragment_info frag, probe_launcher launch);
void check_edges(fragment_info frag, format loaded, format stored, probe_launcher launch);
void check_atomic_store(fragment_info frag, format stored, int waves, probe_launcher launch);

}  // namespace test
