// CUDA's complex numbers: x is the real part and y the imaginary one.
#pragma once

#include <cuda_runtime.h>

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define WAVEMMA_COMPLEX(Complex, Real, f)                                                        \
  WAVEMMA_HOST_DEVICE Complex make_##Complex(Real real, Real imaginary) {                        \
    return {real, imaginary};                                                                    \
  }                                                                                              \
  WAVEMMA_HOST_DEVICE Real cuCreal##f(Complex a) { return a.x; }                                 \
  WAVEMMA_HOST_DEVICE Real cuCimag##f(Complex a) { return a.y; }                                 \
  WAVEMMA_HOST_DEVICE Real cuCabs##f(Complex a) { return hypot##f(a.x, a.y); }                   \
  WAVEMMA_HOST_DEVICE Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                       \
  WAVEMMA_HOST_DEVICE Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  WAVEMMA_HOST_DEVICE Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  WAVEMMA_HOST_DEVICE Complex cuCmul##f(Complex a, Complex b) {                                  \
    return {(a.x * b.x) - (a.y * b.y), (a.x * b.y) + (a.y * b.x)};                               \
  }                                                                                              \
  WAVEMMA_HOST_DEVICE Complex cuCfma##f(Complex a, Complex b, Complex c) {                       \
    return cuCadd##f(cuCmul##f(a, b), c);                                                        \
  }                                                                                              \
  /* Through b's direction, so that no square overflows. */                                      \
  WAVEMMA_HOST_DEVICE Complex cuCdiv##f(Complex a, Complex b) {                                  \
    const Real scale = fmax##f(fabs##f(b.x), fabs##f(b.y));                                      \
    const Complex turn{b.x / scale, -b.y / scale};                                               \
    const Complex turned = cuCmul##f({a.x / scale, a.y / scale}, turn);                          \
    const Real square = (turn.x * turn.x) + (turn.y * turn.y);                                   \
    return {turned.x / square, turned.y / square};                                               \
  }
WAVEMMA_COMPLEX(cuFloatComplex, float, f)
WAVEMMA_COMPLEX(cuDoubleComplex, double, )
#undef WAVEMMA_COMPLEX

WAVEMMA_HOST_DEVICE cuComplex make_cuComplex(float real, float imaginary) {
  return {real, imaginary};
}
WAVEMMA_HOST_DEVICE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
WAVEMMA_HOST_DEVICE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return {static_cast<float>(a.x), static_cast<float>(a.y)};
}
