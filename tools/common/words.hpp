// Reading what people type as an option's value.
#pragma once

#include <wavemma/numeric/format.hpp>

#include <array>
#include <charconv>
#include <optional>
#include <string>

namespace wavemma::tools {

[[noreturn]] void refuse(const std::string& flag, const std::string& text, const std::string& why);

/// In lower case, without surrounding white space.
std::string clean(const std::string& text);

/// Stricter than CLI11, which reads 010 as octal and lets -1 wrap around.
template <class T>
std::optional<T> to_number(const std::string& text, T low, T high) {
  const std::string digits = clean(text);
  const char* const end = digits.data() + digits.size();
  T value{};
  const int plus = digits[0] == '+' && digits[1] != '-' ? 1 : 0;
  const auto [stop, error] = std::from_chars(digits.data() + plus, end, value);
  if (error == std::errc{} && stop == end && low <= value && value <= high) return value;
  return std::nullopt;
}

/// Reads MxNxK, each from 1 to `largest`.
std::array<int, 3> parse_extents(const std::string& flag, const std::string& text, int largest);

/// The format with this name, such as f16, half or float16_t; `none` if there is none.
detail::format to_format(const std::string& text);

/// Refuses an option that stands where its file's name was forgotten.
std::string parse_file_name(const std::string& flag, const std::string& text);

}  // namespace wavemma::tools
