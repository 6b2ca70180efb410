// launch BLOCKS THREADS SHARED_BYTES [KERNEL]: one launch of a kernel with a collective in it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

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

struct stale_address {
  std::uintptr_t bits;
};

__global__ void ignore(stale_address /*unused*/) {
  __shared__ int word;
  if (threadIdx.x == 0) word = wavemma::wave_id();
  wavemma::synchronize_wave();
  if (word != 0) __builtin_trap();
}

/// Padding may hold a freed address, which the model's own next allocation then gets.
void launch_with_stale_addresses() {
  for (std::size_t bytes = 16; bytes <= 4096; bytes += 16) {
    const stale_address freed{reinterpret_cast<std::uintptr_t>(std::vector<char>(bytes).data())};
    ignore<<<1, 64>>>(freed);
  }
}

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return 2;
  const std::string_view name = argc == 5 ? argv[4] : "";
  void (*kernel)(int*) = name == "bounded" ? bounded<128> : meet;
  if (name == "both") kernel = both_kinds;
  if (name == "stale") launch_with_stale_addresses();
  int on_host = 0;
  int* word = &on_host;
  if (name == "host" || name == "device") kernel = set;
  if (name == "device" && hipMalloc(&word, sizeof *word) != hipSuccess) return 2;
  const auto number = [&](int i) { return static_cast<int>(std::strtol(argv[i], nullptr, 10)); };
  kernel<<<number(1), number(2), number(3)>>>(word);  // launch
  std::puts(hipGetErrorName(hipGetLastError()));
}
