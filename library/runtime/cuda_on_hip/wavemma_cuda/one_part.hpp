// `float4 v{1}` is 1, 0, 0, 0 in CUDA, and four ones in HIP 6. wavemma-cxx rewrites HIP's class.
// A header cannot, so it gives the constructor a warning, of which cuda_runtime.h makes an error.
// An error here would stop HIP's own operators too.
#pragma once

#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR < 7 && !defined(WAVEMMA_TRANSLATED) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
#define WAVEMMA_WARNS_OF_ONE_PART

// HIP's header includes these, and they must not see the macro.
#include <array>
#include <iosfwd>
#include <type_traits>

namespace wavemma::detail {
template <class T>
using one_part = T __attribute__((ext_vector_type(1)));
}  // namespace wavemma::detail

#pragma clang diagnostic ignored "-Wuser-defined-warnings"
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
#pragma clang diagnostic ignored "-Wkeyword-macro"
// That header has no other explicit functions.
#define explicit                                                                                   \
  explicit __attribute__((diagnose_if(                                                             \
      !__is_same(Native_vec_, ::wavemma::detail::one_part<T>) &&                                   \
          !(__builtin_constant_p(x_) && static_cast<T>(x_) == T()),                                \
      "wavemma: HIP 6 copies this value to every part of the vector, where CUDA makes the others " \
      "zero. Write all the parts, or build with wavemma-cxx or wavemma_translate_cuda.",           \
      "warning")))
#include <hip/hip_vector_types.h>
#undef explicit
#pragma clang diagnostic pop

#endif
