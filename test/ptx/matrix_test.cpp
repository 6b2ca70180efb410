// ldmatrix, stmatrix and every shape of mma.sync, against the PTX manual's register layouts.
#include "ptx_harness.hpp"

#include <cmath>
#include <random>
#include <vector>

namespace {

// Two warps, so that one which took the other's lanes would show.
constexpr unsigned threads = 64;

// Row r of a warp's matrix m is row (5 * (8m + r)) % 32 of its part of the tile.
__host__ __device__ unsigned row_of(unsigned thread) { return (thread & 32U) + (5 * thread % 32); }

__global__ void move_matrices(unsigned* out, unsigned short* stored) {
  __shared__ uint4 rows[threads];
  auto* const tile = reinterpret_cast<unsigned short*>(rows);
  const unsigned t = threadIdx.x;
  for (unsigned i = 8 * t; i < 8 * (t + 1); ++i) tile[i] = static_cast<unsigned short>(i);
  __syncthreads();
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(rows + row_of(t)));
  unsigned r[8];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(row)
               : "memory");
  // The threads past the last matrix may give any address.
  asm volatile("ldmatrix.sync.aligned.x2.trans.m8n8.shared.b16 {%0, %1}, [%2];"
               : "=r"(r[4]), "=r"(r[5])
               : "r"(t % 32 < 16 ? row : 0xFFFFFU));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];"
               : "=r"(r[6])
               : "l"(rows + row_of(t)));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[7]) : "r"(r[0]));
  for (unsigned i = 0; i < 8; ++i) out[(8 * t) + i] = r[i];
  __syncthreads();
#if HAS_SM_90
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(row), "r"(r[1]),
               "r"(r[0])
               : "memory");
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"l"(
                   __cvta_generic_to_shared(rows + row_of(t ^ 16U))),
               "r"(r[2]), "r"(r[3])
               : "memory");
  __syncthreads();
  for (unsigned i = 8 * t; i < 8 * (t + 1); ++i) stored[i] = tile[i];
#else
  *stored = 0;
#endif
}

TEST(Ptx, MatricesMove) {
  const managed<unsigned> out(size_t{8} * threads);
  const managed<unsigned short> stored(size_t{8} * threads);
  move_matrices<<<1, threads>>>(out.data(), stored.data());
  finish();
  for (unsigned t = 0; t < threads; ++t) {
    const auto at = [&](unsigned m, unsigned row, unsigned col) {
      return (8 * row_of((t & 32U) + (8 * m) + row)) + col;
    };
    const unsigned g = t % 32 / 4;
    const unsigned c = t % 4 * 2;
    const auto plain = [&](unsigned m) { return at(m, g, c) + (at(m, g, c + 1) << 16U); };
    const auto turned = [&](unsigned m) { return at(m, c, g) + (at(m, c + 1, g) << 16U); };
    const unsigned expected[] = {plain(0),  plain(1),  plain(2), plain(3),
                                 turned(0), turned(1), plain(0), turned(0)};
    for (unsigned i = 0; i < 8; ++i) EXPECT_EQ(out[(8 * t) + i], expected[i]) << t << ' ' << i;
    for (unsigned m = 0; m < 4 && stored[0] != 0; ++m) {
      EXPECT_EQ(stored[at(m, g, c + 1)], m < 2 ? at(1 - m, g, c + 1) : at(m, c + 1, g));
    }
  }
}

/// A type by its bits. Floats hold whole numbers here, and have no sign or exponent if integers.
struct format {
  int width;
  int exponent_bits = 0;
  int lowest = -3;
  int highest = 3;

  [[nodiscard]] int in_register() const { return width < 32 ? 32 / width : 1; }
  [[nodiscard]] int mantissa_bits() const { return width - 1 - exponent_bits; }
  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] uint64_t mask() const { return ~uint64_t{0} >> (64 - width); }

  [[nodiscard]] uint64_t encode(int value) const {
    if (exponent_bits == 0 || value == 0) return static_cast<uint64_t>(value) & mask();
    const int exponent = std::ilogb(value);
    const auto significand =
        static_cast<uint64_t>(std::ldexp(std::abs(value), mantissa_bits() - exponent));
    return (value < 0 ? uint64_t{1} << (width - 1) : 0) + significand +
           (static_cast<uint64_t>(exponent + bias() - 1) << mantissa_bits());
  }

  [[nodiscard]] double decode(uint64_t code) const {
    if (exponent_bits == 0) return static_cast<int32_t>(code);
    const uint64_t one = uint64_t{1} << mantissa_bits();
    const auto exponent = static_cast<int>((code & (mask() >> 1U)) >> mantissa_bits());
    const double size =
        std::ldexp(static_cast<double>(one + (code % one)), exponent - bias() - mantissa_bits());
    return (code >> (width - 1)) % 2 != 0 ? -size : size;
  }
};

constexpr format f16{16, 5};
constexpr format bf16{16, 8};
constexpr format f32{32, 8};
constexpr format tf32 = f32;
constexpr format f64{64, 11};
constexpr format e4m3{8, 4};
constexpr format e5m2{8, 5};
constexpr format s32{32};
constexpr format s8{8, 0, -128, 127};
constexpr format u8{8, 0, 0, 255};
constexpr format s4{4, 0, -8, 7};
constexpr format u4{4, 0, 0, 15};
constexpr format b1{1, 0, 0, 1};

struct thread_registers {
  uint64_t a[4];
  uint64_t b[2];
  uint64_t c[8];
  bool ran;
};

struct place {
  int line;  // The row of A or C, or the column of B.
  int along;
};

struct product {
  int m, k;
  format a, b, c;
  bool is_xor = false;
  /// For the f16 m8n8k4, which is four products: whether a thread holds a line of A, and of B.
  bool by_quads = false, a_by_line = true, b_by_line = true;

  [[nodiscard]] int part_of(int lane) const { return by_quads ? lane / 4 % 4 : 0; }
  [[nodiscard]] int lanes() const { return by_quads ? 8 : 32; }

  [[nodiscard]] place of_operand(bool is_a, int lane, int i) const {
    if (by_quads) {
      return (is_a ? a_by_line : b_by_line) ? place{(lane % 4) + (lane / 16 * 4), i}
                                            : place{i + (lane / 16 * 4), lane % 4};
    }
    const int run = a.in_register();
    const int halves = is_a ? m / 8 : 1;
    const int word = i / run;
    return {(lane / 4) + (word % halves * 8),
            (((word / halves * 4) + (lane % 4)) * run) + (i % run)};
  }

  [[nodiscard]] place of_sum(int lane, int i) const {
    if (!by_quads) return {(lane / 4) + (i / 2 * 8), (lane % 4 * 2) + (i % 2)};
    if (c.width == 16) return {(lane % 4) + (lane / 16 * 4), i};
    return {(lane % 2) + (i & 2) + (lane / 16 * 4), (i & 4) + (lane & 2) + (i % 2)};
  }
};

void put(uint64_t* words, format f, int i, int value) {
  words[i / f.in_register()] |= f.encode(value) << (i % f.in_register() * f.width);
}

void check(void (*kernel)(thread_registers*), const product& p) {
  std::mt19937 random(15);
  const auto draw = [&](format f) {
    return std::uniform_int_distribution(f.lowest, f.highest)(random);
  };
  // By warp and product, then line, then K or column.
  using matrices = std::vector<std::vector<std::vector<int>>>;
  matrices a(8, {16, std::vector<int>(256)});
  matrices b = a;
  matrices c = a;
  const managed<thread_registers> all(threads);
  for (int t = 0; t < static_cast<int>(threads); ++t) {
    const int lane = t % 32;
    const auto fill = [&](matrices& to, uint64_t* words, format f, int i, place at) {
      put(words, f, i, to[(t / 32 * 4) + p.part_of(lane)][at.line][at.along] = draw(f));
    };
    for (int i = 0; i < p.m * p.k / p.lanes(); ++i)
      fill(a, all[t].a, p.a, i, p.of_operand(true, lane, i));
    for (int i = 0; i < 8 * p.k / p.lanes(); ++i)
      fill(b, all[t].b, p.b, i, p.of_operand(false, lane, i));
    for (int i = 0; i < 8 * p.m / p.lanes(); ++i) fill(c, all[t].c, p.c, i, p.of_sum(lane, i));
    // An f32 given as tf32 loses its low bits.
    for (uint64_t& word : all[t].a) word += p.a.width == 32 ? 0x1FFF : 0;
  }
  kernel<<<1, threads>>>(all.data());
  finish();
  if (!all[0].ran) GTEST_SKIP() << "not built for this GPU";
  for (int t = 0; t < static_cast<int>(threads); ++t) {
    const int part = (t / 32 * 4) + p.part_of(t % 32);
    for (int i = 0; i < 8 * p.m / p.lanes(); ++i) {
      const auto [row, col] = p.of_sum(t % 32, i);
      int expected = c[part][row][col];
      for (int k = 0; k < p.k; ++k) {
        expected +=
            p.is_xor ? a[part][row][k] ^ b[part][col][k] : a[part][row][k] * b[part][col][k];
      }
      const uint64_t word = all[t].c[i / p.c.in_register()] >> (i % p.c.in_register() * p.c.width);
      // gfx11 does not add even whole numbers exactly.
      ASSERT_NEAR(p.c.decode(word & p.c.mask()), expected, 1e-3) << "thread " << t << ", sum " << i;
    }
  }
}

__device__ unsigned thread() { return threadIdx.x; }

#define LIST_1(a, ...) "{%" #a "}"
#define LIST_2(a, b, ...) "{%" #a ", %" #b "}"
#define LIST_4(a, b, c, d, ...) "{%" #a ", %" #b ", %" #c ", %" #d "}"
#define LIST_8(...) "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define WORD_r unsigned
#define WORD_l unsigned long long

// Every statement has operands for the largest shape, and names `in_a`, `in_b` and `in_c` of them.
#define MMA(name, is_built, x, ptx, in_a, in_b, in_c, ...)                                         \
  __global__ void name([[maybe_unused]] thread_registers* all) {                                   \
    if constexpr (is_built) {                                                                      \
      thread_registers& own = all[thread()];                                                       \
      WORD_##x c[8];                                                                               \
      for (int i = 0; i < 8; ++i) c[i] = static_cast<WORD_##x>(own.c[i]);                          \
      asm volatile(                                                                                \
          "mma.sync.aligned." ptx " " LIST_##in_c(0, 1, 2, 3, 4) ", " LIST_##in_a(                 \
              8, 9, 10, 11, 0) ", " LIST_##in_b(12, 13, 0) ", " LIST_##in_c(0, 1, 2, 3, 4) ";"     \
          : "+" #x(c[0]), "+" #x(c[1]), "+" #x(c[2]), "+" #x(c[3]), "+" #x(c[4]), "+" #x(c[5]),    \
            "+" #x(c[6]), "+" #x(c[7])                                                             \
          : #x(WORD_##x##_of(own.a[0])), #x(WORD_##x##_of(own.a[1])), #x(WORD_##x##_of(own.a[2])), \
            #x(WORD_##x##_of(own.a[3])), #x(WORD_##x##_of(own.b[0])),                              \
            #x(WORD_##x##_of(own.b[1])));                                                          \
      for (int i = 0; i < 8; ++i) own.c[i] = c[i];                                                 \
      own.ran = true;                                                                              \
    }                                                                                              \
  }                                                                                                \
  TEST(PtxMma, name) { check(name, {__VA_ARGS__}); }
#define WORD_r_of static_cast<WORD_r>
#define WORD_l_of static_cast<WORD_l>

// clang-format off
MMA(f16_k16,  true, r, "m16n8k16.row.col.f32.f16.f16.f32",         4, 2, 4, 16, 16, f16, f16, f32)
MMA(f16_sums, true, r, "m16n8k8.row.col.f16.f16.f16.f16",          2, 1, 2, 16, 8, f16, f16, f16)
MMA(bf16_k16, true, r, "m16n8k16.row.col.f32.bf16.bf16.f32",       4, 2, 4, 16, 16, bf16, bf16, f32)
MMA(tf32_k8,  true, r, "m16n8k8.row.col.f32.tf32.tf32.f32",        4, 2, 4, 16, 8, tf32, tf32, f32)
MMA(f64_m8,   true, l, "m8n8k4.row.col.f64.f64.f64.f64",           1, 1, 2, 8, 4, f64, f64, f64)
MMA(i8_k32,   true, r, "m16n8k32.row.col.s32.u8.s8.s32",           4, 2, 4, 16, 32, u8, s8, s32)
MMA(i4_m8,    true, r, "m8n8k32.row.col.satfinite.s32.s4.u4.s32",  1, 1, 2, 8, 32, s4, u4, s32)
MMA(b1_m8,    true, r, "m8n8k128.row.col.s32.b1.b1.s32.xor.popc",  1, 1, 2, 8, 128, b1, b1, s32, true)
MMA(quads,    true, r, "m8n8k4.row.col.f32.f16.f16.f32",           2, 2, 8, 8, 4, f16, f16, f32, false, true)
MMA(fp8_k32, HAS_FP8, r, "m16n8k32.row.col.f32.e4m3.e5m2.f32",     4, 2, 4, 16, 32, e4m3, e5m2, f32)
#if defined(EVERY_SHAPE)
MMA(f16_k8,   true, r, "m16n8k8.row.col.f32.f16.f16.f32",          2, 1, 4, 16, 8, f16, f16, f32)
MMA(f16_deep, true, r, "m16n8k16.row.col.f16.f16.f16.f16",         4, 2, 2, 16, 16, f16, f16, f16)
MMA(bf16_k8,  true, r, "m16n8k8.row.col.f32.bf16.bf16.f32",        2, 1, 4, 16, 8, bf16, bf16, f32)
MMA(tf32_k4,  true, r, "m16n8k4.row.col.f32.tf32.tf32.f32",        2, 1, 4, 16, 4, tf32, tf32, f32)
MMA(i8_m8,    true, r, "m8n8k16.row.col.s32.s8.u8.s32",            1, 1, 2, 8, 16, s8, u8, s32)
MMA(i8_k16,   true, r, "m16n8k16.row.col.satfinite.s32.s8.s8.s32", 2, 1, 4, 16, 16, s8, s8, s32)
MMA(i4_k32,   true, r, "m16n8k32.row.col.s32.u4.u4.s32",           2, 1, 4, 16, 32, u4, u4, s32)
MMA(i4_k64,   true, r, "m16n8k64.row.col.s32.s4.s4.s32",           4, 2, 4, 16, 64, s4, s4, s32)
MMA(b1_k128,  true, r, "m16n8k128.row.col.s32.b1.b1.s32.and.popc", 2, 1, 4, 16, 128, b1, b1, s32)
MMA(b1_k256,  true, r, "m16n8k256.row.col.s32.b1.b1.s32.xor.popc", 4, 2, 4, 16, 256, b1, b1, s32, true)
MMA(quads_f16, true, r, "m8n8k4.col.row.f16.f16.f16.f16",          2, 2, 4, 8, 4, f16, f16, f16, false, true, false, false)
MMA(fp8_k16, HAS_FP8, r, "m16n8k16.row.col.f16.e5m2.e4m3.f16",     2, 1, 2, 16, 16, e5m2, e4m3, f16)
MMA(f64_k4, HAS_SM_90, l, "m16n8k4.row.col.f64.f64.f64.f64",       2, 1, 4, 16, 4, f64, f64, f64)
MMA(f64_k8, HAS_SM_90, l, "m16n8k8.row.col.f64.f64.f64.f64",       4, 2, 4, 16, 8, f64, f64, f64)
#endif
// clang-format on

}  // namespace
