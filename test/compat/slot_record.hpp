// The element in each slot of every nvcuda::wmma fragment, for whichever header declared those.
//
// The record is of CUDA 13.0's header. It was read off the machine code of its loads for sm_80 and
// sm_90, which agree, as do row-major and column-major loads.
#pragma once

#include "matrices.hpp"

#include <algorithm>
#include <sstream>
#include <string>

namespace slot_record {

namespace wmma = nvcuda::wmma;
namespace packed = wmma::experimental::precision;
using a = wmma::matrix_a;
using b = wmma::matrix_b;
using sums = wmma::accumulator;

/// A word for each bit of an index, lowest first: "r8" steps 8 rows, "c2" 2 columns, "-" nowhere.
inline std::pair<int, int> place(const std::string& steps, int index) {
  std::pair<int, int> at;
  std::istringstream words(steps);
  for (std::string word; words >> word; index /= 2) {
    if (word != "-" && index % 2 != 0)
      (word[0] == 'r' ? at.first : at.second) += std::stoi(&word[1]);
  }
  EXPECT_EQ(index, 0) << "there are more slots than " << steps;
  return at;
}

template <class Fragment, class Stored>
__global__ void dump(const Stored* matrix, unsigned ldm, Stored* slots) {
  Fragment frag;
  if constexpr (std::is_same_v<typename Fragment::use, sums>) {
    wmma::load_matrix_sync(frag.own, matrix, ldm, wmma::mem_row_major);
  } else {
    wmma::load_matrix_sync(frag.own, matrix, ldm);
  }
  constexpr int count = sizeof(frag.own.x) / sizeof(frag.own.x[0]);
  for (int i = 0; i < count; ++i) slots[(threadIdx.x * count) + i] = frag.own.x[i];
}

template <class Use, int M, int N, int K, class T>
struct fragment_of {
  using use = Use;
  using order = std::conditional_t<std::is_same_v<Use, b>, wmma::col_major, wmma::row_major>;
  wmma::fragment<Use, M, N, K, T, std::conditional_t<std::is_same_v<Use, sums>, void, order>> own;
};

/// One bit of each element's index is loaded at a time, so that any type can hold it.
template <class Use, int M, int N, int K, class T, class Stored = T, int PerWord = 1>
void expect(const std::string& lanes, const std::string& slots) {
  using fragment = fragment_of<Use, M, N, K, T>;
  constexpr bool is_b = std::is_same_v<Use, b>;
  constexpr int lines = is_b ? N : M;
  constexpr int ldm = std::is_same_v<Use, sums> ? N : K;
  const int count = 1 << (slots.empty() ? 0 : 1 + std::count(slots.begin(), slots.end(), ' '));
  ASSERT_EQ(int{decltype(fragment::own)::num_elements}, count) << slots;

  numbers found(32 * count);
  for (int bit = 1; bit < lines * ldm; bit *= 2) {
    numbers matrix(lines * ldm / PerWord);
    for (int i = 0; i < lines * ldm; ++i) {
      matrix[i / PerWord] |=
          static_cast<int>(((i & bit) != 0 ? 1U : 0U) << (i % PerWord * 32 / PerWord));
    }
    const on_device<Stored> from(matrix);
    const on_device<Stored> to(numbers(32 * count / PerWord));
    dump<fragment><<<1, 32>>>(from.get(), ldm, to.get());
    const numbers held = to.read();
    for (int i = 0; i < 32 * count; ++i) {
      found[i] += bit * (held[i / PerWord] >> (i % PerWord * 32 / PerWord) & 1);
    }
  }
  numbers recorded(32 * count);
  const std::string bits = lanes + " " + slots;
  for (int i = 0; i < 32 * count; ++i) {
    const auto [row, col] = place(bits, (i / count) + (i % count * 32));
    recorded[i] = is_b ? (col * ldm) + row : (row * ldm) + col;
  }
  EXPECT_EQ(found, recorded) << M << 'x' << N << 'x' << K << ": " << slots;
}

constexpr const char* across = "c2 c4 r1 r2 r4";
constexpr const char* down = "r2 r4 c1 c2 c4";

TEST(SlotRecord, Halves) {
  expect<a, 16, 16, 16, __half>(across, "c1 r8 c8 -");
  expect<a, 32, 8, 16, __half>(across, "c1 r8 c8 r16");
  expect<a, 8, 32, 16, __half>(across, "c1 c8 - -");
  expect<b, 16, 16, 16, __half>(down, "r1 r8 c8 -");
  expect<b, 32, 8, 16, __half>(down, "r1 r8 - -");
  expect<b, 8, 32, 16, __half>(down, "r1 c8 r8 c16");
}

TEST(SlotRecord, Bfloat16) {
  expect<a, 16, 16, 16, __nv_bfloat16>(across, "c1 r8 c8");
  expect<a, 32, 8, 16, __nv_bfloat16>(across, "c1 r8 c8 r16");
  expect<a, 8, 32, 16, __nv_bfloat16>(across, "c1 c8");
  expect<b, 16, 16, 16, __nv_bfloat16>(down, "r1 r8 c8");
  expect<b, 32, 8, 16, __nv_bfloat16>(down, "r1 r8");
  expect<b, 8, 32, 16, __nv_bfloat16>(down, "r1 c8 r8 c16");
}

TEST(SlotRecord, Bytes) {
  expect<a, 16, 16, 16, signed char>("c4 c8 r1 r2 r4", "c1 c2 r8");
  expect<a, 32, 8, 16, signed char>("c4 c8 r1 r2 r4", "c1 c2 r8 r16");
  expect<a, 8, 32, 16, signed char>("c4 c8 r1 r2 r4", "c1 c2");
  expect<b, 16, 16, 16, signed char>("r4 r8 c1 c2 c4", "r1 r2 c8");
  expect<b, 32, 8, 16, signed char>("r4 r8 c1 c2 c4", "r1 r2");
  expect<b, 8, 32, 16, signed char>("r4 r8 c1 c2 c4", "r1 r2 c8 c16");
}

TEST(SlotRecord, OtherOperands) {
  expect<a, 16, 16, 8, wmma::precision::tf32, float>("c1 c2 r1 r2 r4", "r8 c4");
  expect<b, 16, 16, 8, wmma::precision::tf32, float>("r1 r2 c1 c2 c4", "r4 c8");
  expect<a, 8, 8, 4, double>("c1 c2 r1 r2 r4", "");
  expect<b, 8, 8, 4, double>("r1 r2 c1 c2 c4", "");
  expect<a, 8, 8, 32, packed::s4, int, 8>("c8 c16 r1 r2 r4", "c1 c2 c4");
  expect<b, 8, 8, 32, packed::s4, int, 8>("r8 r16 c1 c2 c4", "r1 r2 r4");
  expect<a, 8, 8, 128, packed::b1, int, 32>("c32 c64 r1 r2 r4", "c1 c2 c4 c8 c16");
  expect<b, 8, 8, 128, packed::b1, int, 32>("r32 r64 c1 c2 c4", "r1 r2 r4 r8 r16");
}

template <class T>
void expect_three_shapes() {
  expect<sums, 16, 16, 16, T>(across, "c1 r8 c8");
  expect<sums, 32, 8, 16, T>(across, "c1 r8 r16");
  expect<sums, 8, 32, 16, T>(down, "r1 c8 c16");
}

TEST(SlotRecord, Accumulators) {
  expect_three_shapes<float>();
  expect_three_shapes<__half>();
  expect_three_shapes<int>();
  expect<sums, 16, 16, 8, float>(across, "c1 r8 c8");
  expect<sums, 8, 8, 4, double>(across, "c1");
  expect<sums, 8, 8, 32, int>(across, "c1");
  expect<sums, 8, 8, 128, int>(across, "c1");
}

}  // namespace slot_record
