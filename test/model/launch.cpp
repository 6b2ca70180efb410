// launch BLOCKS THREADS SHARED_BYTES [bounded]: one launch of a kernel with a collective in it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#include <wavemma/fragment/wave.hpp>

__global__ void meet() {
  wavemma::synchronize_wave();  // collective
}

template <int Threads>
__global__ void __launch_bounds__(Threads, 1) bounded() {}

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return 2;
  void (*const kernel)() = argc == 4 ? meet : bounded<128>;
  kernel<<<std::atoi(argv[1]), std::atoi(argv[2]), std::atoi(argv[3])>>>();  // launch
  std::puts(hipGetErrorName(hipGetLastError()));
}
