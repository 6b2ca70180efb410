#include "options.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <wavemma/version.hpp>

#include "common/words.hpp"

namespace wavemma::bench {
namespace {

using tools::clean;
using tools::refuse;
using tools::to_number;
using words = std::vector<std::string>;

constexpr int max_extent = 1 << 30;
constexpr int max_repeats = 1'000'000;

template <class T>
T parse_whole(const std::string& flag, const std::string& text, T low, T high) {
  if (const auto value = to_number(text, low, high)) return *value;
  refuse(flag, text,
         "expected a whole number from " + std::to_string(low) + " to " + std::to_string(high));
}

std::string type_names() {
  std::string names;
  for (size_t i = 0; i < input_count; ++i) {
    names.append(i == 0 ? "" : ", ").append(name(static_cast<element>(i)));
  }
  return names;
}

element parse_type(const std::string& text) {
  const detail::format meant = tools::to_format(text);
  for (size_t i = 0; i < input_count; ++i) {
    const auto type = static_cast<element>(i);
    if (info(type).format == meant) return type;
  }
  refuse("--type", text, "unknown type; choose from " + type_names());
}

std::vector<gemm_layout> parse_layouts(const std::string& text) {
  const std::map<std::string, std::string> blas{
      {"nn", "ccc"}, {"nt", "crc"}, {"tn", "rcc"}, {"tt", "rrc"}};
  std::string word = clean(text);
  if (blas.count(word) != 0) word = blas.at(word);

  std::vector<gemm_layout> matches;
  for (const order a : {order::rows, order::cols}) {
    for (const order b : {order::rows, order::cols}) {
      for (const order d : {order::rows, order::cols}) {
        const gemm_layout layout{a, b, d};
        if (word == "all" || word == to_string(layout)) matches.push_back(layout);
      }
    }
  }
  if (matches.empty()) {
    refuse("--layout", text,
           "expected r or c for each of A, B and D (such as rcr), or NN, NT, TN, TT or all");
  }
  return matches;
}

// `gain` bounds what the scalar multiplies. A result that overflowed could not be validated.
double parse_scalar(const std::string& flag, const std::string& text, element type, double gain) {
  constexpr double max_double = std::numeric_limits<double>::max();
  const auto value = to_number(text, -max_double, max_double);
  if (!value) refuse(flag, text, "expected a finite number");

  const element accumulator = accumulator_of(type);
  if (is_integer(type)) {
    using limits = std::numeric_limits<int32_t>;
    if (*value != std::trunc(*value) || *value < limits::min() || *value > limits::max()) {
      refuse(flag, text, std::string(name(type)) + " needs a whole number that fits in i32");
    }
  } else if (!std::isfinite(round_to(accumulator, 2 * gain * *value))) {
    refuse(flag, text, "so large that D could overflow " + std::string(name(accumulator)));
  }
  return round_to(accumulator, *value);
}

}  // namespace

std::optional<options> parse_options(int argc, const char* const* argv, bool model,
                                     std::ostream& out) {
  words sizes = model ? words{"64x64x64", "255x257x253", "256x256x256"}
                      : words{"1024x1024x1024", "2048x2048x2048", "4096x4096x4096",
                              "4095x4097x4093", "8192x8192x8192"};
  words types{"f16"};
  words layouts{"rcr"};
  std::string alpha = "1";
  std::string beta = "0";
  std::string warmup = model ? "0" : "10";
  std::string iterations = model ? "3" : "50";
  std::string seed = "1";
  options result;

  CLI::App app{"Validates and times D = alpha * A * B + beta * C.", "wavemma-bench"};
  app.footer("The first three options may repeat, or take a list with commas.");
  app.set_version_flag("--version", "wavemma-bench " WAVEMMA_VERSION_STRING, "Print the version");
  const auto add = [&](const char* flag, auto& value, const char* kind, const std::string& help) {
    return app.add_option(flag, value, help)->type_name(kind)->capture_default_str();
  };
  add("--size", sizes, "MxNxK", "A is MxK and B is KxN")->delimiter(',');
  add("--type", types, "TYPE", "Of A and B: " + type_names())->delimiter(',');
  add("--layout", layouts, "ABD", "r (row-major) or c for each of A, B, D; NN, NT, TN, TT; all")
      ->delimiter(',');
  add("--alpha", alpha, "NUMBER", "Scales A * B");
  add("--beta", beta, "NUMBER", "Scales C");
  add("--warmup", warmup, "COUNT", "Untimed runs");
  add("--iterations", iterations, "COUNT", "Timed runs, of which the median is shown");
  add("--seed", seed, "NUMBER", "Of the random data");
  app.add_flag("--tune", result.tune,
               "Try each tile shape and band, and print the best as tunings");
  const auto add_file = [&](const char* flag, std::optional<std::string>& path, const char* help) {
    const auto take = [flag, &path](const std::string& text) {
      path = tools::parse_file_name(flag, text);
    };
    app.add_option_function<std::string>(flag, take, help)->type_name("FILE");
  };
  add_file("--csv", result.csv, "Also write the results as CSV");
  add_file("--json", result.json, "Also write the results as JSON");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    out << app.help();
    return std::nullopt;
  } catch (const CLI::CallForVersion&) {
    out << app.version() << '\n';
    return std::nullopt;
  }

  for (const auto& type_text : types) {
    const element type = parse_type(type_text);
    for (const auto& size_text : sizes) {
      const auto [m, n, k] = tools::parse_extents("--size", size_text, max_extent);
      result.problems.push_back({type,
                                 {m, n, k},
                                 parse_scalar("--alpha", alpha, type, k),
                                 parse_scalar("--beta", beta, type, 1)});
    }
  }
  for (const auto& text : layouts) {
    for (const gemm_layout layout : parse_layouts(text)) result.layouts.push_back(layout);
  }
  result.warmup = parse_whole("--warmup", warmup, 0, max_repeats);
  result.iterations = parse_whole("--iterations", iterations, 1, max_repeats);
  result.seed = parse_whole<uint64_t>("--seed", seed, 0, std::numeric_limits<uint64_t>::max());
  return result;
}

}  // namespace wavemma::bench
