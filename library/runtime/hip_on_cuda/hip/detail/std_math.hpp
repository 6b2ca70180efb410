// std::expf and its kin, for nvcc and the model. C++17 has them and so does the HIP compiler, but
// libstdc++ lacks them before version 14.
#pragma once

#include <cmath>

// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
using ::acosf, ::asinf, ::atan2f, ::atanf, ::cosf, ::coshf, ::sinf, ::sinhf, ::tanf, ::tanhf;
using ::ceilf, ::fabsf, ::floorf, ::fmodf, ::frexpf, ::ldexpf, ::modff;
using ::expf, ::log10f, ::logf, ::powf, ::sqrtf;
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
