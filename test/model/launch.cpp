// launch BLOCKS THREADS SHARED_BYTES: one launch of a kernel with a collective in it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#include <wavemma/fragment/wave.hpp>

__global__ void meet() {
  wavemma::synchronize_wave();  // collective
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  meet<<<std::atoi(argv[1]), std::atoi(argv[2]), std::atoi(argv[3])>>>();  // launch
  std::puts(hipGetErrorName(hipGetLastError()));
}
