// Quantised and sparse weights.
#include "gemm/variant_data.hpp"

namespace test {
namespace {

using namespace wavemma;

/// A transform may index an array by its first row.
struct starts_inside {
  static constexpr bool is_elementwise = true;
  int rows;

  template <class Sums>
  __device__ void operator()(Sums& /*sums*/, int row, int /*col*/, int /*batch*/) const {
    if (row >= rows) detail::trap_in_work();
  }
};

template <class T, class Code, class Scale>
void expect_product_right(int m, quantized_weights<Code, Scale> weights, int low, int high,
                          bool wants_zeros, bool expanded = false) {
  const int n = weights.n;
  const int k = weights.k;
  const int groups = weights.groups();
  const auto a = whole_numbers<T>(m * k, -3, 3);
  const auto codes = whole_numbers<Code>(n * k, low, high);
  const auto scales = powers_of_two<float>(n * groups);
  const auto zeros = whole_numbers<Code>(n * groups, low, high);
  const bool has_zeros = wants_zeros && !detail::is_float(detail::format_of<Code>);
  std::vector<uint32_t> words(weights.layout().words());
  ASSERT_EQ(pack_weights(words.data(), weights, codes.data(), scales.data(),
                         has_zeros ? zeros.data() : nullptr),
            hipSuccess);

  const device_vector<T> left(a);
  const device_vector<uint32_t> right(words);
  const result d(m, n);
  weights.data = right.data();
  const matrix_view<const T> rows(left.data(), m, k);
  // The planner expands weights only for products that are too large to test.
  detail::variant_verdict checks(call_options{});
  ASSERT_EQ(expanded
                ? detail::multiply_weights(
                      rows, weights.data, weights.layout(),
                      detail::quantized_format<T, Code, Scale>{detail::divisor(weights.group), k},
                      d.view(), starts_inside{m}, {}, checks,
                      {~detail::shapes_with(detail::shape_trait::for_weights)})
                : quantized_gemm(rows, weights, d.view(), {}, starts_inside{m}),
            hipSuccess)
      << last_refusal();
  d.expect_sums(k, [&](int row, int col, int i) {
    const int group = (col * groups) + (i / weights.group);
    const double zero = has_zeros ? number(zeros[group]) : (low == 0 ? (high + 1) / 2 : 0);
    return number(a[(row * k) + i]) * (number(codes[(col * k) + i]) - zero) * scales[group];
  });
}

template <class T, class Code, class Scale = T>
void expect_quantized_right(int low, int high, bool few_rows = false) {
  for (int call = 0; call < (few_rows ? 2 : 1) * random_calls; ++call) {
    const int m = few_rows || call % 2 == 0 ? between(1, call % 4 < 2 ? 8 : 16) : extent(call, 150);
    const int n = extent(call, 200);
    // Whole steps of 128 take a path of their own.
    const int k =
        few_rows && call % 3 != 1 ? 128 * between(1, 13) : 32 * between(1, call % 3 == 0 ? 40 : 9);
    const std::array<int, 5> sizes{128, 96, k, 32, 256};
    expect_product_right<T>(
        m, quantized_weights<Code, Scale>{nullptr, n, k, sizes.at(call % 5)}, low, high,
        call % 2 == 1,
        !few_rows && call % 3 == 1 &&
            device().target.is(detail::family::cdna | detail::shape_table::rdna));
  }
}

template <class T>
void expect_sparse_right() {
  for (int call = 0; call < random_calls; ++call) {
    const int m = call % 2 == 0 ? between(1, 16) : extent(call, 150);
    const int n = extent(call, 200);
    const int k = 32 * between(1, 20);
    const auto a = whole_numbers<T>(m * k, -3, 3);
    int kept = 0;
    const auto dense = generated<T>(n * k, [&](int i) {
      if (i % 4 == 0) kept = 1 << between(0, 3) | 1 << between(0, 3);
      return (kept >> (i % 4) & 1) * between(-7, 7);
    });
    sparse_weights<T> weights{nullptr, n, k};
    std::vector<uint32_t> words(weights.layout().words());
    ASSERT_EQ(compress_weights(words.data(), matrix_view(dense.data(), n, k)), hipSuccess);

    const device_vector<T> left(a);
    const device_vector<uint32_t> right(words);
    const result d(m, n);
    weights.data = right.data();
    ASSERT_EQ(sparse_gemm(matrix_view(left.data(), m, k), weights, d.view()), hipSuccess)
        << last_refusal();
    d.expect_sums(k, [&](int row, int col, int i) {
      return number(a[(row * k) + i]) * number(dense[(col * k) + i]);
    });
  }
}

TEST(weights, four_bits) { expect_quantized_right<float16_t, uint4_t>(0, 15); }
TEST(weights, four_bits_and_few_rows) { expect_quantized_right<bfloat16_t, int4_t>(-8, 7, true); }
TEST(weights, a_tall_tile_for_each_unit) {
  int units = 0;
  ASSERT_EQ(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0), hipSuccess);
  const quantized_weights<uint4_t, float16_t> weights{nullptr, (128 * units) - 5, 128, 128};
  expect_product_right<float16_t>(220, weights, 0, 15, true);
}
TEST(weights, are_expanded_only_for_many_rows_and_in_bounded_memory) {
  const auto scratch_mib = [](int m, int n, int k) {
    // Nothing is read, so the matrices need only lie apart.
    const auto far = [](std::size_t i) { return detail::bit_cast<float16_t*>(i << 40U); };
    const quantized_weights<uint4_t, float16_t> weights{reinterpret_cast<uint32_t*>(far(1)), n, k,
                                                        128};
    std::size_t bytes = 0;
    call_options options;
    options.workspace_needed = &bytes;
    EXPECT_EQ(
        quantized_gemm(matrix_view(far(2), m, k), weights, matrix_view(far(3), m, n), options),
        hipSuccess);
    return bytes >> 20U;
  };
  EXPECT_LT(scratch_mib(16, 8192, 8192), 64U);
  EXPECT_LT(scratch_mib(16, 28672, 8192), 64U);
  // Tiles that are split add their sums.
  EXPECT_LT(scratch_mib(16384, 28672, 8192), 256U);
  if (device().target.is(detail::family::gfx950)) {
    EXPECT_GE(scratch_mib(16384, 8192, 8192), 128U);
    EXPECT_GE(scratch_mib(16384, 28672, 8192), 64U);
  }
}
TEST(weights, sparse) { expect_sparse_right<bfloat16_t>(); }

template <class T>
__global__ void fold_sparse_rows(matrix_view<const uint32_t> words, matrix_view<float> d) {
  sparse_fragment<fragment<matrix_a, 32, 16, 128, T>> a;
  fragment<matrix_b, 32, 16, 128, T> b;
  fragment<accumulator, 32, 16, 128, accumulator_t<T>> sums{};
  load_matrix_sync(a.values, words.transposed());
  load_matrix_sync(a.indices, words.from(16 * sizeof(T), 0).transposed());
  for_each_element(
      b, [](T& x, int row, int col) { x = convert<T>(row % 16 == col ? 1 + (row / 16) : 0); });
  mma_sync(sums, a, b, sums);
  store_matrix_sync(d, sums);
}

template <class T>
void expect_sparse_a_right() {
  const std::array<int, 6> patterns{3, 5, 6, 9, 10, 12};
  int kept = 0;
  const auto dense = generated<T>(32 * 128, [&](int i) {
    if (i % 4 == 0) kept = patterns.at(between(0, 5));
    return (kept >> (i % 4)) % 2 * between(1, 7);
  });
  std::vector<uint32_t> words(sparse_weights<T>{nullptr, 32, 128}.layout().words());
  ASSERT_EQ(compress_weights(words.data(), matrix_view(dense.data(), 32, 128)), hipSuccess);
  const device_vector<uint32_t> on_device(words);
  const result d(32, 16);
  fold_sparse_rows<T><<<1, device().target.wave_size()>>>(
      {on_device.data(), static_cast<int>(words.size() / 32), 32}, d.view());
  d.expect_sums(8, [&](int row, int col, int i) {
    return (1 + i) * number(dense[(row * 128) + (16 * i) + col]);
  });
}

TEST(weights, a_sparse_fragment_as_a) {
  expect_sparse_a_right<float16_t>();
  expect_sparse_a_right<int8_t>();
}

// A register of an 8-bit operand can span two groups of 32.
__global__ void unpack_bytes(matrix_view<const uint32_t> words, matrix_view<int8_t> weights) {
  using operand = fragment<matrix_b, 16, 16, 128, int8_t, void, wide_k>;
  words_of<operand, 8> codes;
  load_matrix_sync(codes, words);
  per_line<operand, float> scales[4];
  for (int group = 0; group < 4; ++group) fill_fragment(scales[group], group + 1);
  store_matrix_sync(weights,
                    unpack_codes<operand, 4>(codes, scales, [](uint32_t code, float scale) {
                      return static_cast<float>(code) * scale;
                    }));
}

TEST(weights, each_code_meets_the_scale_of_its_group) {
  const auto words = generated<uint32_t>(16 * 16, [](int) { return between(1, 1 << 30) * 3U; });
  const device_vector<uint32_t> packed(words);
  const device_vector<int8_t> weights(std::vector<int8_t>(std::size_t{128} * 16));
  unpack_bytes<<<1, device().target.wave_size()>>>({packed.data(), 16, 16},
                                                   {weights.data(), 128, 16});
  finish_kernel();
  EXPECT_EQ(weights.read(), generated<int8_t>(128 * 16, [&](int i) {
              const int k = i / 16;
              return (words[(k / 8 * 16) + (i % 16)] >> (k % 8 * 4) & 15) * ((k / 32) + 1);
            }));
}

template <bool Wanted = test_level == level::extended>
void expect_other_types_right() {
  if constexpr (Wanted) {
    using half = std::conditional_t<Wanted, float16_t, void>;
    using brain = std::conditional_t<Wanted, bfloat16_t, void>;
    expect_quantized_right<brain, uint4_t>(0, 15);
    expect_quantized_right<half, int4_t, bfloat16_t>(-8, 7, true);
    expect_quantized_right<half, int8_t>(-128, 127);
    expect_quantized_right<brain, float8_t>(-8, 8);
    expect_quantized_right<half, float4_t, bfloat16_t>(-4, 4);
    expect_sparse_right<std::conditional_t<Wanted, int8_t, void>>();
    expect_sparse_right<std::conditional_t<Wanted, float8_t, void>>();
    expect_sparse_right<half>();
    expect_sparse_right<std::conditional_t<Wanted, bfloat8_t, void>>();
    expect_sparse_right<std::conditional_t<Wanted, float8_fnuz_t, void>>();
    expect_sparse_right<std::conditional_t<Wanted, bfloat8_fnuz_t, void>>();
  } else {
    GTEST_SKIP() << "at the extended level";
  }
}
TEST(weights, other_types) { expect_other_types_right(); }

TEST(weights, padding_does_not_meet_a_large_scale) {
  quantized_weights<uint4_t, float16_t> weights{nullptr, 1, 32, 128};
  const auto codes = generated<uint4_t>(32, [](int i) { return i == 0 ? 9 : 8; });
  const float scale = 16384;
  std::vector<uint32_t> words(weights.layout().words());
  ASSERT_EQ(pack_weights(words.data(), weights, codes.data(), &scale), hipSuccess);
  const device_vector<float16_t> a(whole_numbers<float16_t>(32, 1, 1));
  const device_vector<uint32_t> packed(words);
  const result d(1, 1);
  weights.data = packed.data();
  ASSERT_EQ(quantized_gemm(matrix_view(a.data(), 1, 32), weights, d.view()), hipSuccess);
  d.expect_sums(1, [&](int, int, int) { return scale; });
}

/// Two channels with a short last group, whose last weight is the only one that is not 0.
template <class Code, class Scale>
hipError_t pack_last(std::vector<uint32_t>& words, float code, int zero, float scale) {
  const quantized_weights<Code, Scale> shape{nullptr, 2, 96, 64};
  const auto codes =
      generated<Code>(2 * 96, [&](int i) { return i == 191 ? code : static_cast<float>(zero); });
  const auto zeros = whole_numbers<Code>(4, zero, zero);
  const std::array<float, 4> scales{1, 1, 1, scale};
  words.assign(shape.layout().words(), 7);
  return pack_weights(words.data(), shape, codes.data(), scales.data(),
                      zero == 0 ? nullptr : zeros.data());
}

TEST(weights, none_that_float16_cannot_hold_is_packed) {
  std::vector<uint32_t> words;
  const auto expect_refused = [&](hipError_t status) {
    expect_refusal(status, "65504");
    EXPECT_EQ(words, std::vector<uint32_t>(words.size(), 7));
  };
  expect_refused(pack_last<uint4_t, float16_t>(words, 1, 9, 8192));
  expect_refused(pack_last<int8_t, bfloat16_t>(words, 127, -128, -258));
  expect_refused(pack_last<float4_t, bfloat16_t>(words, 4, 0, 16384));
  expect_refused(pack_last<float8_t, float16_t>(words, -448, 0, 147));
  // It is the stored scale that counts, and this one rounds up.
  expect_refused(pack_last<int4_t, bfloat16_t>(words, 1, 0, 65504));
  expect_refused(pack_last<int8_t, float16_t>(words, 0, 0, 1e5F));
  expect_refused(pack_last<int8_t, bfloat16_t>(words, 0, 0, std::nanf("")));
  EXPECT_EQ((pack_last<float8_t, float16_t>(words, std::nanf(""), 0, 1)), hipSuccess);
}

TEST(weights, the_largest_is_right_with_few_rows_and_with_many) {
  std::vector<uint32_t> words;
  ASSERT_EQ((pack_last<uint4_t, float16_t>(words, 1, 9, 8188)), hipSuccess);
  const device_vector<uint32_t> packed(words);
  const quantized_weights<uint4_t, float16_t> weights{packed.data(), 2, 96, 64};
  for (const int m : {1, 100}) {
    const device_vector<float16_t> a(whole_numbers<float16_t>(m * 96, 1, 1));
    const result d(m, 2);
    ASSERT_EQ(quantized_gemm(matrix_view(a.data(), m, 96), weights, d.view()), hipSuccess);
    d.expect_sums(1, [](int /*row*/, int col, int /*k*/) { return col * -65504; });
  }
}

TEST(weights, an_outlier_does_not_leak_through_a_zero_weight) {
  quantized_weights<int4_t, bfloat16_t> weights{nullptr, 1, 128, 128};
  const auto codes = generated<int4_t>(128, [](int i) { return i == 5 ? 0 : 1; });
  const float scale = 1;
  std::vector<uint32_t> words(weights.layout().words());
  ASSERT_EQ(pack_weights(words.data(), weights, codes.data(), &scale), hipSuccess);
  const device_vector<bfloat16_t> a(
      generated<bfloat16_t>(128, [](int i) { return i == 5 ? 1e30F : 1.0F; }));
  const device_vector<uint32_t> packed(words);
  const result d(1, 1);
  weights.data = packed.data();
  ASSERT_EQ(quantized_gemm(matrix_view(a.data(), 1, 128), weights, d.view()), hipSuccess);
  d.expect_sums(127, [](int, int, int) { return 1; });
}

TEST(weights, a_sum_does_not_overflow_before_its_scale) {
  quantized_weights<uint4_t, bfloat16_t> weights{nullptr, 1, 128, 128};
  const auto codes = whole_numbers<uint4_t>(128, 15, 15);
  const auto zero = whole_numbers<uint4_t>(1, 0, 0);
  const float scale = 0x1p-20F;
  std::vector<uint32_t> words(weights.layout().words());
  ASSERT_EQ(pack_weights(words.data(), weights, codes.data(), &scale, zero.data()), hipSuccess);
  const device_vector<bfloat16_t> a(generated<bfloat16_t>(128, [](int) { return 0x1.FEp127F; }));
  const device_vector<uint32_t> packed(words);
  const result d(1, 1);
  weights.data = packed.data();
  ASSERT_EQ(quantized_gemm(matrix_view(a.data(), 1, 128), weights, d.view()), hipSuccess);
  d.expect_sums(128, [](int, int, int) { return 15 * 0x1.FEp107; });
}

// Users store these words, so they may never change.
TEST(weights, the_stored_form_is_version_1) {
  const auto codes = generated<uint4_t>(64, [](int i) { return i < 32 ? i % 16 : 1; });
  const std::array<float, 2> scales{0.5F, 1};
  const quantized_weights<uint4_t, float16_t> shape{nullptr, 2, 32, 32};
  std::vector<uint32_t> words(shape.layout().words());
  ASSERT_EQ(pack_weights(words.data(), shape, codes.data(), scales.data()), hipSuccess);
  EXPECT_EQ(words, (std::vector<uint32_t>{0x75316420, 0x11111111, 0, 0,  //
                                          0xFDB9ECA8, 0x11111111, 0, 0,  //
                                          0x75316420, 0x11111111, 0, 0,  //
                                          0xFDB9ECA8, 0x11111111, 0, 0,  //
                                          0x00083800, 0x00083C00, 0, 0}));

  std::vector<int8_t> dense{0, 1, 0, 2, 3, 0, 0, 0, 0, 0, 0, 4};
  dense.resize(32);
  ASSERT_EQ(compress_weights(words.data(), matrix_view(dense.data(), 1, 32)), hipSuccess);
  EXPECT_EQ(words, (std::vector<uint32_t>{0x00030201, 0, 0, 0, 0x00000400, 0, 0, 0, 0, 0, 0, 0,
                                          0,          0, 0, 0, 0xEEEEEE4D, 0, 0, 0}));
}

TEST(weights, refusals_name_their_causes) {
  std::vector<int8_t> dense(32, 1);
  std::vector<uint32_t> words(20, 7);
  expect_refusal(compress_weights(words.data(), matrix_view(dense.data(), 1, 32)), "not 2:4");
  EXPECT_EQ(compress_weights(nullptr, matrix_view<int8_t>(nullptr, 0, 32)), hipSuccess);
  EXPECT_EQ(words, std::vector<uint32_t>(20, 7));

  const device_vector<float16_t> a(whole_numbers<float16_t>(256, 0, 1));
  const device_vector<uint32_t> packed{std::vector<uint32_t>(128)};
  const result d(1, 1);
  const auto call = [&](int skew, int k, quantized_weights<uint4_t, float16_t> weights) {
    return quantized_gemm(matrix_view(a.data() + skew, 1, k), weights, d.view());
  };
  expect_refusal(call(0, 192, {packed.data(), 1, 192, 48}), "group must be");
  expect_refusal(call(0, 48, {packed.data(), 1, 48, 48}), "multiple of 32");
  expect_refusal(call(0, 64, {packed.data(), 1, 32, 32}), "as many columns");
  expect_refusal(call(1, 32, {packed.data(), 1, 32, 32}), "16 bytes");
  expect_refusal(call(0, 32, {packed.data(), 1, 32, 32, 2}), "does not know");
  expect_refusal(call(0, 32, {packed.data(), (1 << 22) + 1, 32, 32}), "2^22");
  expect_refusal(
      quantized_gemm(matrix_view(a.data(), 2, 32, 1 << 22),
                     quantized_weights<uint4_t, float16_t>{packed.data(), 1, 32, 32}, d.view()),
      "4 MiB");
  d.expect_sums(0, [](int, int, int) { return 0; }, [](int /*row*/) { return false; });
}

}  // namespace
}  // namespace test
