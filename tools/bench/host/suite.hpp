// The products that real models run, in seven families, and a family for each other operator.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "problem.hpp"

namespace wavemma::bench {

inline constexpr std::array<std::string_view, 7> family_names{
    "decode", "middle", "prefill", "backward", "cubes", "batched", "thin"};

/// The family's fixed products. They have a size, a layout, a batch and a name, but no types yet.
std::vector<problem> suite_products(std::string_view family);

/// Others like them, which depend only on the family and the seed.
std::vector<problem> random_products(std::string_view family, int count, uint64_t seed);

/// The family of an operator other than the GEMM, with no types yet. The seed shares out the rows
/// among experts.
std::vector<problem> operator_suite(operation op, uint64_t seed);

}  // namespace wavemma::bench
