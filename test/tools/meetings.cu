// Kernels whose lanes meet across branches, and kernels that only look so. The program takes the
// start of the names of those to run, and the size of their blocks.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace cg = cooperative_groups;

constexpr unsigned all = ~0U;

template <int Width = 32>
__device__ int warp_sum(int v, unsigned mask = all);

template <int Width>
__device__ int warp_sum(int v, unsigned mask) {
  for (int step = Width / 2; step > 0; step /= 2) v += __shfl_xor_sync(mask, v, step, Width);
  return v;
}

struct summer {
  __device__ __noinline__ int twice(int v) const { return 2 * warp_sum(v); }
};

struct chooser {
  __device__ int operator()(int v) const { return v % 2 != 0 ? warp_sum(v) : -warp_sum(1); }
};

template <class Body>
__device__ int either(int v, Body body) {
  return v % 2 != 0 ? body(v) : -body(1);
}

__device__ int ptx_shuffle(int v, int limits) {
  asm volatile("shfl.sync.idx.b32 %0, %0, 1, %1, -1;" : "+r"(v) : "r"(limits));
  return v;
}

// A kernel's `v` starts as its lane. A right one must leave `expected` in it.
#define KERNEL(name, expected, ...)                     \
  __global__ void name(int* wrong) {                    \
    [[maybe_unused]] const int lane = threadIdx.x % 32; \
    int v = lane;                                       \
    __VA_ARGS__;                                        \
    if (v != (expected)) *wrong = 1;                    \
  }                                                     \
  const bool has_##name = add(#name, name);

struct named {
  const char* name;
  void (*kernel)(int*);
} kernels[64];
int count = 0;

bool add(const char* name, void (*kernel)(int*)) {
  kernels[count++] = {name, kernel};
  return true;
}

// clang-format off
KERNEL(meet_shuffles, v, if (lane & 1) v += __shfl_sync(all, v, 0); else v -= __shfl_sync(all, v, 1))
KERNEL(meet_syncwarp, v, if (lane == 31) { *wrong = 0; __syncwarp(); } else { __syncwarp(); })
KERNEL(meet_after_return, v, if (lane < 7) { wrong[0] = !__any_sync(all, v); return; } v = __any_sync(all, v))
KERNEL(meet_in_loop, v, for (int i = 0; i < 2; ++i) if (lane % 2 == i) v = __reduce_add_sync(all, v))
KERNEL(meet_in_mask, v, if (lane == 20) __syncwarp(0x110000); else if (lane == 16) __syncwarp(0x110000))
KERNEL(meet_helper, lane % 2 != 0 ? 272 : -272, if (lane & 1) v = warp_sum(v); else v = -warp_sum(1))
KERNEL(meet_member, v, summer s; v = lane < 16 ? s.twice(v) : -s.twice(1))
KERNEL(meet_lambda, v, v = either(v, [](int x) { return __shfl_xor_sync(all, x, 1); }))
KERNEL(meet_in_operator, v, v = chooser()(v))
KERNEL(meet_ptx, v, v = lane & 4 ? ptx_shuffle(v, 0x181F) : -ptx_shuffle(1, 0x181F))
KERNEL(meet_ptx_barrier, v, if (lane & 2) asm("bar.warp.sync -1;"); else asm("vote.sync.ballot.b32 %0, 1, -1;" : "=r"(v)))
KERNEL(meet_tile, v, auto tile = cg::tiled_partition<8>(cg::this_thread_block());
       if (lane & 1) v = tile.shfl(v, 0); else v = cg::reduce(tile, v, cg::plus<int>()))
KERNEL(meet_group, v, const cg::thread_group group = cg::tiled_partition(cg::this_thread_block(), 4);
       if (lane & 1) { *wrong = 0; group.sync(); } else { cg::sync(group); })

KERNEL(right_masks, lane < 8 ? 28 : -8, v = lane < 8 ? warp_sum<8>(v, 0xFF) : -warp_sum<8>(1, ~0xFFU))
KERNEL(right_widths, lane < 8 ? 28 : -8, v = lane < 8 ? warp_sum<8>(v) : -warp_sum<8>(1))
KERNEL(right_ptx_widths, lane < 8 ? 1 : -2, v = lane < 8 ? ptx_shuffle(v, 0x181F) : -ptx_shuffle(2, 0x181F))
KERNEL(right_warps, threadIdx.x < 32 ? 496 : 16, if (threadIdx.x < 32) v = warp_sum(v); else v = warp_sum<16>(1))
KERNEL(right_exits, 3, if (lane >= 12) return; if (lane < 4) __syncwarp(); if (lane >= 8) return; v = __shfl_sync(all, v, 3))
KERNEL(right_tails, v, for (int row = 0; row < 3; ++row) for (int i = lane; i < 40 + row; i += 32) __syncwarp())
KERNEL(right_halving, v, for (int half = 16; half > 0; half /= 2) if (lane < half) __syncwarp())
KERNEL(right_upper_halving, v, for (int half = 16; half > 0; half /= 2) if (31 - lane < half) __syncwarp())
KERNEL(right_active, 1, if (lane & 1) { const unsigned mask = __activemask(); v = __all_sync(mask, v & 1); }
       else { const unsigned mask = __activemask(); v = __all_sync(mask, ~v & 1); })
KERNEL(right_tiles, lane < 8 ? 3 : 8, auto block = cg::this_thread_block(); auto tile = cg::tiled_partition<8>(block);
       if (lane < 8) v = tile.shfl(v, 3); else v = cg::reduce(tile, 1, cg::plus<int>());
       block.sync())
// clang-format on

int main(int, char** words) {
  int* wrong = nullptr;
  cudaMallocManaged(&wrong, sizeof(int));
  for (int i = 0; i < count; ++i) {
    if (std::strncmp(kernels[i].name, words[1], std::strlen(words[1])) != 0) continue;
    *wrong = 0;
    kernels[i].kernel<<<1, std::atoi(words[2])>>>(wrong);
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess ||
        *wrong != 0) {
      std::printf("%s failed\n", kernels[i].name);
      return 1;
    }
  }
}
