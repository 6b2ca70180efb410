// The switches with which PyTorch and others strip the half type.
#define __HIP_NO_HALF_CONVERSIONS__ 1
#define __HIP_NO_HALF_OPERATORS__ 1
#define HIP_NO_HALF 1
#include <hip/hip_fp16.h>

#include "harness.hpp"

#include <type_traits>

// Would clash with the alias.
struct half {};

namespace {

template <class T, class = void>
constexpr bool adds = false;
template <class T>
constexpr bool adds<T, std::void_t<decltype(T{} + T{})>> = true;

static_assert(!std::is_convertible_v<float, __half> && !std::is_convertible_v<__half, float>);
static_assert(adds<float> && !adds<__half>);

__global__ void add(float* out) { *out = __half2float(__hadd(__float2half(1), __float2half(2))); }

TEST(half_switches, leave_the_functions) {
  const buffer<float> out(1);
  add<<<1, 1>>>(out.get());
  EXPECT_EQ(out.read()[0], 3);
}

}  // namespace
