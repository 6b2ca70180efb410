#include "attention/harness.hpp"

TEST(attention, narrow_heads) { test::expect_random_calls_right<wavemma::float16_t, 64>(); }
