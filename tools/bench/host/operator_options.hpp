// The part of the command line that describes a problem of another operator than the GEMM.
#pragma once

#include <optional>
#include <string>

#include "common/words.hpp"
#include "problem.hpp"

namespace wavemma::bench {

inline constexpr int max_extent = 1 << 30;

template <class T>
T parse_whole(const std::string& flag, const std::string& text, T low, T high) {
  if (const auto value = tools::to_number(text, low, high)) return *value;
  tools::refuse(
      flag, text,
      "expected a whole number from " + std::to_string(low) + " to " + std::to_string(high));
}

/// As they were typed. Each operator reads its own.
struct operator_flags {
  std::string weights = "int4", group = "128";
  std::string experts = "8";
  std::string key_heads, keys, window, soft_cap;
  std::string page_tokens = "16";
  bool causal = false;
};

/// A dash may stand for an underscore.
std::optional<operation> to_operation(const std::string& text);
/// The names of all but the GEMM.
std::string operator_list();

/// It has no types yet. Throws on bad input.
problem operator_problem(operation op, const std::string& size, const operator_flags& typed,
                         uint64_t seed);
/// Throws unless the problem's operator takes its type, which was typed as `text`.
void require_type(const problem& p, const std::string& text);

}  // namespace wavemma::bench
