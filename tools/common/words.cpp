#include "words.hpp"

#include <algorithm>
#include <locale>
#include <stdexcept>
#include <string_view>

namespace wavemma::tools {
namespace {

using detail::format;

struct spellings {
  format meant;
  /// Besides the format's own name. Each may also end in _t.
  std::array<std::string_view, 3> others;
};

constexpr std::array<spellings, 24> formats{{
    {format::f64, {"fp64", "float64", "double"}},
    {format::f32, {"fp32", "float32", "float"}},
    {format::xf32, {"tf32", "xfloat32"}},
    {format::f16, {"fp16", "float16", "half"}},
    {format::bf16, {"bfloat16"}},
    {format::e4m3, {"f8", "float8", "e4m3"}},
    {format::e5m2, {"bfloat8", "e5m2"}},
    {format::e4m3_fnuz, {"float8_fnuz", "e4m3_fnuz"}},
    {format::e5m2_fnuz, {"bfloat8_fnuz", "e5m2_fnuz"}},
    {format::e2m3, {"f6", "float6", "e2m3"}},
    {format::e3m2, {"bfloat6", "e3m2"}},
    {format::e2m1, {"f4", "float4_t", "e2m1"}},  // A float4 is a vector of four floats.
    {format::e8m0, {"scale8"}},
    {format::i64, {"int64"}},
    {format::u64, {"uint64"}},
    {format::i32, {"int32", "int", "s32"}},
    {format::u32, {"uint32"}},
    {format::i16, {"int16"}},
    {format::u16, {"uint16"}},
    {format::i8, {"int8", "s8"}},
    {format::u8, {"uint8"}},
    {format::i4, {"int4", "s4"}},
    {format::u4, {"uint4"}},
    {format::b1, {"u1", "uint1"}},
}};

}  // namespace

void refuse(const std::string& flag, const std::string& text, const std::string& why) {
  throw std::invalid_argument(flag + " '" + text + "': " + why);
}

std::string clean(const std::string& text) {
  constexpr auto space = " \t\r\n";
  std::string word = text.substr(0, text.find_last_not_of(space) + 1);
  word.erase(0, word.find_first_not_of(space));
  for (char& c : word) c = std::tolower(c, std::locale::classic());
  return word;
}

std::array<int, 3> parse_extents(const std::string& flag, const std::string& text, int largest) {
  const std::string word = clean(text);
  const size_t first = word.find('x');
  const size_t last = word.rfind('x');
  if (std::count(word.begin(), word.end(), 'x') != 2) {
    refuse(flag, text, "expected MxNxK, such as 64x64x32");
  }
  const auto extent = [&](const std::string& part) {
    if (const auto value = to_number(part, 1, largest)) return *value;
    refuse(flag, text, "M, N and K must be whole numbers from 1 to " + std::to_string(largest));
  };
  return {extent(word.substr(0, first)), extent(word.substr(first + 1, last - first - 1)),
          extent(word.substr(last + 1))};
}

format to_format(const std::string& text) {
  const std::string word = clean(text);
  const auto spells = [&](std::string_view name) {
    return !name.empty() && (word == name || word == std::string(name) + "_t");
  };
  for (const auto& [meant, others] : formats) {
    if (word == describe(meant).name || std::any_of(others.begin(), others.end(), spells)) {
      return meant;
    }
  }
  return format::none;
}

std::string parse_file_name(const std::string& flag, const std::string& text) {
  if (text.rfind("--", 0) == 0) refuse(flag, text, "expected a file name, not an option");
  return text;
}

}  // namespace wavemma::tools
