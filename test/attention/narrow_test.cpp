#include "attention/harness.hpp"

TEST(attention, narrow_heads) { test::expect_random_calls_right<wavemma::float16_t, 64>(); }

// Beside the first key's weight each of the others is subnormal in f16, but together they count.
TEST(attention, small_weights_add_up) {
  using wavemma::float16_t;
  constexpr int keys = 1024;
  std::vector<float16_t> first_row(size_t{keys} * 8, 0);
  std::vector<float16_t> other_rows(size_t{keys} * 8, 1);
  first_row[0] = 1;
  other_rows[0] = 0;
  const test::device_vector<float16_t> k(first_row);
  const test::device_vector<float16_t> v(other_rows);
  const test::device_vector<float16_t> o(std::vector<float16_t>(8, 0));
  const auto tensor = [](const auto& all) { return wavemma::by_heads(all.data(), 1, keys, 8); };
  wavemma::attention_options options;
  options.scale = 10;
  ASSERT_EQ(wavemma::attention<64>({1, 1, 1, 1, keys, 8}, tensor(k), tensor(k), tensor(v),
                                   tensor(o), options),
            hipSuccess);
  test::finish_kernel();
  EXPECT_NEAR(o.read()[0], (keys - 1) / (std::exp(10) + keys - 1), 1e-4);
}
