// ldmatrix, stmatrix, movmatrix and mma.sync. Of an 8 x 8 matrix of 16-bit elements, thread 4g + t
// holds columns 2t and 2t + 1 of row g.
#pragma once

#include <wavemma/fragment/mma.hpp>
#include <wavemma_ptx/memory.hpp>
#include <wavemma_ptx/threads.hpp>

namespace wavemma::detail::ptx {

/// Thread 8m + r gives the address of row r of matrix m.
class matrix_rows {
 public:
  WAVEMMA_DEVICE matrix_rows(const char* name, const char* own, [[maybe_unused]] u32 rows,
                             call_site site)
      : call_(name, site), own_(shared_address(own)) {
#if defined(WAVEMMA_MODEL)
    if (laneid() < rows) {
      require_alignment(name, own, 16, site);
      check::require(is_shared(own), "has an address that is not in shared memory",
                     "Convert a pointer to a __shared__ variable with __cvta_generic_to_shared.");
    }
    all_ = model::gather_in_call(own_).values.data();
#endif
  }

  /// The calling thread's element `i`, 0 or 1, of a matrix.
  template <bool Transposes>
  [[nodiscard]] WAVEMMA_DEVICE char* element(u32 matrix, u32 i) const {
    const u32 g = laneid() / 4;
    const u32 across = (laneid() % 4 * 2) + i;
    const u32 giver = (8 * matrix) + (Transposes ? across : g);
#if defined(WAVEMMA_MODEL)
    const auto row = static_cast<u32>(all_[giver]);
#else
    const u32 row = warp::read("", ~0U, own_, giver, {});
#endif
    return pointer_to<space::shared>(row + (2 * (Transposes ? g : across)));
  }

  /// The model's lanes do not run in lockstep, so none may go on before all have finished.
  WAVEMMA_DEVICE static void finish() {
#if defined(WAVEMMA_MODEL)
    model::suspend_in_call(nullptr, nullptr);
#endif
  }

 private:
  [[maybe_unused]] check::call call_;
  u32 own_;
#if defined(WAVEMMA_MODEL)
  const std::uint64_t* all_ = nullptr;
#endif
};

template <class Word>
WAVEMMA_DEVICE Word read_shared(const char* from) {
  return detail::read_run<Word>(__builtin_assume_aligned(from, sizeof(Word)));
}

template <class Word>
WAVEMMA_DEVICE void write_shared(char* to, reg word) {
  detail::write_run(__builtin_assume_aligned(to, sizeof(Word)), static_cast<Word>(word));
}

template <int Count, bool Transposes>
WAVEMMA_DEVICE registers<Count> load_matrices(const char* row, call_site site = call_site::here()) {
  const matrix_rows rows("ldmatrix", row, 8 * Count, site);
  registers<Count> loaded;
  WAVEMMA_UNROLL
  for (int m = 0; m < Count; ++m) {
    if constexpr (Transposes) {
      loaded[m] = joined<16>(read_shared<u16>(rows.element<true>(m, 0)),
                             read_shared<u16>(rows.element<true>(m, 1)));
    } else {
      loaded[m] = read_shared<u32>(rows.element<false>(m, 0));
    }
  }
  matrix_rows::finish();
  return loaded;
}

template <bool Transposes, int Count>
WAVEMMA_DEVICE void store_matrices(const char* row, const registers<Count>& stored,
                                   call_site site = call_site::here()) {
  const matrix_rows rows("stmatrix", row, 8 * Count, site);
  WAVEMMA_UNROLL
  for (int m = 0; m < Count; ++m) {
    if constexpr (Transposes) {
      write_shared<u16>(rows.element<true>(m, 0), stored[m]);
      write_shared<u16>(rows.element<true>(m, 1), stored[m] >> 16U);
    } else {
      write_shared<u32>(rows.element<false>(m, 0), stored[m]);
    }
  }
  matrix_rows::finish();
}

/// movmatrix.
WAVEMMA_DEVICE reg transposed_matrix(u32 word, call_site site = call_site::here()) {
  const u32 g = laneid() / 4;
  const u32 holder = (laneid() % 4 * 8) + (g / 2);
  const u32 low = warp::read("movmatrix", ~0U, word, holder, site);
  const u32 high = warp::read("movmatrix", ~0U, word, holder + 4, site);
  return joined<16>(low >> (g % 2 * 16), high >> (g % 2 * 16));
}

template <class T>
using word_for = conditional<is_same<T, f64>, u64, u32>;

template <class Use, int M, int K, class T, int Count>
WAVEMMA_DEVICE auto as_fragment(const registers<Count>& given) {
  // The hardware ignores the bits that tf32 lacks.
  constexpr reg used = is_same<T, tf32> ? ~reg{0x1FFF} : ~reg{0};
  array<word_for<T>, Count> words;
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) words[i] = static_cast<word_for<T>>(given[i] & used);
  fragment<Use, M, 8, K, T> frag;
  static_assert(sizeof(frag.x) == sizeof(words));
  copy_bytes<sizeof(words)>(frag.x, &words);
  check::filled(frag.x, sizeof(words));
  return frag;
}

/// mma.sync. `Option` is an `on_overflow` for integers, a `bit_op` for bits, and otherwise absent.
template <int M, int K, class D, class A, class B, class C, auto... Option, int InA, int InB,
          int InC>
WAVEMMA_DEVICE auto multiply_add(const registers<InA>& a, const registers<InB>& b,
                                 const registers<InC>& c, call_site site = call_site::here()) {
  static_assert(this_target().has_nvidia_layouts() || M < 0,
                "mma.sync: this GPU's fragments do not have NVIDIA's layouts. Build without "
                "--no-warp32.");
  [[maybe_unused]] const check::call call("mma.sync", site);
  const auto left = ptx::as_fragment<matrix_a, M, K, A>(a);
  const auto right = ptx::as_fragment<matrix_b, M, K, B>(b);
  const auto before = ptx::as_fragment<accumulator, M, K, C>(c);
  fragment<accumulator, M, 8, K, D> after;
  if constexpr (is_same<A, b1>) {
    wavemma::bmma_sync(after, left, right, before, Option..., site);
  } else {
    wavemma::mma_sync(after, left, right, before, Option..., site);
  }
  constexpr int count = traits_of<decltype(after)>::bytes / sizeof(word_for<D>);
  const auto words = detail::bit_cast<array<word_for<D>, count>>(after.x);
  registers<count> d;
  WAVEMMA_UNROLL
  for (int i = 0; i < count; ++i) d[i] = words[i];
  return d;
}

/// The f16 mma.m8n8k4, which is four products. Each belongs to threads 4q to 4q + 3, which hold
/// rows (of B, columns) 0 to 3, and to those 16 further on, which hold the rest. No AMD GPU has it.
template <class C, bool RowsOfA, bool ColumnsOfB, int InC>
WAVEMMA_DEVICE auto multiply_by_quads(const registers<2>& a, const registers<2>& b,
                                      const registers<InC>& c, call_site site = call_site::here()) {
  const u32 lane = laneid();
  const auto element = [&](const registers<2>& own, bool holds_line, u32 line, u32 k) {
    const u32 holder = (lane & 12U) + (line / 4 * 16) + (holds_line ? line % 4 : k);
    const reg four = warp::read("mma.sync", ~0U, joined<32>(own[0], own[1]), holder, site);
    return ptx::real(ptx::value<f16>(four >> (16 * (holds_line ? k : line % 4))));
  };
  constexpr u32 in_word = 8 / InC;
  registers<InC> d{};
  WAVEMMA_UNROLL
  for (u32 i = 0; i < 8; ++i) {
    const u32 row = (lane / 16 * 4) + (is_same<C, f16> ? lane % 4 : (lane & 1U) + (i & 2U));
    const u32 column = is_same<C, f16> ? i : (i & 5U) + (lane & 2U);
    const u32 shift = i % in_word * 16;
    float total = ptx::real(ptx::value<C>(c[i / in_word] >> shift));
    WAVEMMA_UNROLL
    for (u32 k = 0; k < 4; ++k) {
      const float left = element(a, RowsOfA, row, k);
      total += left * element(b, ColumnsOfB, column, k);
    }
    d[i / in_word] |= ptx::bits(ptx::result<C>(total)) << shift;
  }
  return d;
}

}  // namespace wavemma::detail::ptx
