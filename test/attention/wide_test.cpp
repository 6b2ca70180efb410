#include "attention/harness.hpp"

TEST(attention, wide_heads) { test::expect_random_calls_right<wavemma::float16_t, 256>(); }
