// nvcuda::wmma's names. Each function is more specialised than the core's of the same name, which
// argument-dependent lookup also finds.
#pragma once

#include <wavemma/fragment/load_store.hpp>
#include <wavemma/fragment/mma.hpp>

namespace nvcuda::wmma {

using wavemma::accumulator;
using wavemma::col_major;
using wavemma::layout_t;
using wavemma::matrix_a;
using wavemma::matrix_b;
using wavemma::mem_col_major;
using wavemma::mem_row_major;
using wavemma::row_major;

namespace precision {
struct tf32 {};
}  // namespace precision

namespace experimental {
namespace precision {
struct s4 {};
struct u4 {};
struct b1 {};
}  // namespace precision

// NOLINTBEGIN(cppcoreguidelines-use-enum-class): NVIDIA's are unscoped.
enum bmmaBitOp : unsigned char { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp : unsigned char { bmmaAccumulateOpPOPC = 1 };
// NOLINTEND(cppcoreguidelines-use-enum-class)
}  // namespace experimental

}  // namespace nvcuda::wmma

namespace wavemma::detail {

#define WAVEMMA_TAG(tag, name, Storage)                                \
  template <>                                                          \
  inline constexpr format format_of<nvcuda::wmma::tag> = format::name; \
  template <>                                                          \
  struct storage_for<nvcuda::wmma::tag> : type_is<Storage> {}
WAVEMMA_TAG(precision::tf32, xf32, float);
WAVEMMA_TAG(experimental::precision::s4, i4, int);
WAVEMMA_TAG(experimental::precision::u4, u4, unsigned);
WAVEMMA_TAG(experimental::precision::b1, b1, unsigned);
#undef WAVEMMA_TAG

/// A program that takes any wave size gets the GPU's own fragments.
using nvcuda_policy =
    conditional<assumes_32_lanes || this_gpu().is_nvidia(), wmma_slots, default_k>;

/// NVIDIA documents a stricter rule, but programs that break it work.
template <class T>
WAVEMMA_DEVICE pointer<T, as_accessed, check::access::write> as_nvidia_accesses(T* data) {
  return {data};
}

}  // namespace wavemma::detail

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

namespace nvcuda::wmma {

template <class Use, int M, int N, int K, class T, class Layout = void>
class alignas(8) alignas(wavemma::fragment<Use, M, N, K, T, Layout>) fragment
    : public wavemma::fragment<Use, M, N, K, T, Layout, wavemma::detail::nvcuda_policy> {};

/// Types of fewer than 8 bits take the low bits of `value`.
template <class Use, int M, int N, int K, class T, class Layout, class Value>
WAVEMMA_DEVICE void fill_fragment(fragment<Use, M, N, K, T, Layout>& frag, Value value,
                                  WAVEMMA_SITE) {
  // This is most kernels' first matrix call, and stands ahead of their loop.
  const wavemma::detail::check::call call("fill_fragment", site);
  wavemma::detail::require_own_wave();
  using traits = wavemma::detail::traits_of<decltype(frag)>;
  using element = typename traits::value_type;
  if constexpr (wavemma::detail::is_float(traits::element_format)) {
    wavemma::fill_fragment(frag, value);
  } else if constexpr (traits::packed) {
    wavemma::fill_fragment(frag, wavemma::detail::bit_cast<element>(static_cast<unsigned char>(
                                     value & ((1 << traits::bits) - 1))));
  } else {
    wavemma::fill_fragment(frag, static_cast<element>(wavemma::detail::value_of(value)));
  }
}

template <class Use, int M, int N, int K, class T, class Layout, class Data>
WAVEMMA_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& frag, Data* data,
                                     wavemma::size_t ldm, WAVEMMA_SITE) {
#if defined(WAVEMMA_NVIDIA_DEVICE) && __CUDA_ARCH__ >= 800
  // Kernels that were tuned with NVIDIA's header count on the registers that its loads get them.
  namespace detail = wavemma::detail;
  constexpr bool along_k =
      detail::is_same<Layout,
                      detail::conditional<detail::is_same<Use, matrix_a>, row_major, col_major>>;
  if constexpr (detail::is_operand<Use> && along_k && M == 16 && N == 16 && K == 16 &&
                detail::bits_of(detail::format_of<T>) == 8 &&
                detail::is_same<detail::plain<Data>, T>) {
    if (detail::in_shared(data)) {
      const auto words = detail::read_as_wmma(data, static_cast<unsigned>(ldm));
      detail::copy_bytes<sizeof(frag.x)>(frag.x, &words);
      return;
    }
  }
#endif
  wavemma::load_matrix_sync(frag, wavemma::detail::as_nvidia_accesses(data), ldm, site);
}

template <class Use, int M, int N, int K, class T, class Layout, class Data>
WAVEMMA_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& frag, Data* data,
                                     wavemma::size_t ldm, layout_t layout, WAVEMMA_SITE) {
  wavemma::load_matrix_sync(frag, wavemma::detail::as_nvidia_accesses(data), ldm, layout, site);
}

template <class Data, class Use, int M, int N, int K, class T, class Layout>
WAVEMMA_DEVICE void store_matrix_sync(Data* data, const fragment<Use, M, N, K, T, Layout>& frag,
                                      wavemma::size_t ldm, layout_t layout, WAVEMMA_SITE) {
  wavemma::store_matrix_sync(wavemma::detail::as_nvidia_accesses(data), frag, ldm, layout, site);
}

using wavemma::mma_sync;

/// With `satf`, an integer result is clamped instead of wrapping.
template <int M, int N, int K, class A, class B>
WAVEMMA_DEVICE void mma_sync(fragment<accumulator, M, N, K, int>& d, const A& a, const B& b,
                             const fragment<accumulator, M, N, K, int>& c, bool satf,
                             WAVEMMA_SITE) {
  wavemma::mma_sync(d, a, b, c, satf ? wavemma::on_overflow::saturate : wavemma::on_overflow::wrap,
                    site);
}

template <int M, int N, int K, class A, class B>
WAVEMMA_DEVICE void bmma_sync(
    fragment<accumulator, M, N, K, int>& d, const A& a, const B& b,
    const fragment<accumulator, M, N, K, int>& c,
    experimental::bmmaBitOp op = experimental::bmmaBitOpXOR,
    experimental::bmmaAccumulateOp /*accumulate*/ = experimental::bmmaAccumulateOpPOPC,
    WAVEMMA_SITE) {
  wavemma::bmma_sync(d, a, b, c, static_cast<wavemma::bit_op>(op), site);
}

/// Rounds to 10 mantissa bits: to nearest, with ties away from zero.
WAVEMMA_DEVICE float __float_to_tf32(float value) {
  auto bits = wavemma::detail::bit_cast<unsigned>(value);
#if defined(WAVEMMA_NVIDIA_DEVICE) && __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
#else
  bits = (value != value ? bits | 0x400000U : bits + 0x1000U) & ~0x1FFFU;
#endif
  return wavemma::detail::bit_cast<float>(bits);
}

}  // namespace nvcuda::wmma

#undef WAVEMMA_SITE
