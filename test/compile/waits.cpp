// rocWMMA's Waitcnt, after a load that the compiler cannot see.
#include <rocwmma/internal/flow_control.hpp>

extern "C" __global__ void wait_for_a_load(int* data) {
  int value = 0;
  asm volatile("global_load_dword %0, %1, off" : "=v"(value) : "v"(data));
  rocwmma::Waitcnt<1, 0>::exec();
  asm volatile("" ::"v"(value));
}
