// launch BLOCKS THREADS SHARED_BYTES [KERNEL]: one launch of a kernel with a collective in it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <wavemma/fragment/wave.hpp>

__global__ void meet(int* /*word*/) {
  wavemma::synchronize_wave();  // collective
}

template <int Threads>
__global__ void __launch_bounds__(Threads, 1) bounded(int* /*word*/) {}

__global__ void both_kinds(int* /*word*/) {
  __shared__ char fixed[40960];  // static
}

__global__ void set(int* word) {
  *word = 1;  // set
}

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return 2;
  const std::string_view name = argc == 5 ? argv[4] : "";
  void (*kernel)(int*) = name == "bounded" ? bounded<128> : meet;
  if (name == "both") kernel = both_kinds;
  int on_host = 0;
  int* word = &on_host;
  if (name == "host" || name == "device") kernel = set;
  if (name == "device" && hipMalloc(&word, sizeof *word) != hipSuccess) return 2;
  const auto number = [&](int i) { return static_cast<int>(std::strtol(argv[i], nullptr, 10)); };
  kernel<<<number(1), number(2), number(3)>>>(word);  // launch
  std::puts(hipGetErrorName(hipGetLastError()));
}
