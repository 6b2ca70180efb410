#include "options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <wavemma/version.hpp>

#include "common/words.hpp"
#include "operator_options.hpp"
#include "suite.hpp"

namespace wavemma::bench {
namespace {

using tools::clean;
using tools::refuse;
using tools::to_number;
using words = std::vector<std::string>;

constexpr int max_repeats = 1'000'000;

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

element parse_output(const std::string& text, element type, bool suite) {
  const element accumulator = accumulator_of(type);
  if (text.empty()) return suite && info(type).bytes == 2 ? type : accumulator;

  const detail::format meant = clean(text) == "same" ? info(type).format : tools::to_format(text);
  std::vector outputs{accumulator};
  if (accumulator == element::f32) outputs.insert(outputs.end(), {element::f16, element::bf16});
  std::string names;
  for (const element output : outputs) {
    if (info(output).format == meant) return output;
    names.append(names.empty() ? "" : ", ").append(name(output));
  }
  refuse("--output-type", text, "for " + std::string(name(type)) + ", choose from " + names);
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

bool is_three_xf32(const std::string& text, element type) {
  if (clean(text) == "full") return false;
  if (clean(text) != "three_xf32") refuse("--precision", text, "expected full or three_xf32");
  if (type != element::f32) refuse("--precision", text, "needs --type f32");
  return true;
}

timing parse_timing(const std::string& text, bool model) {
  for (const timing method : {timing::automatic, timing::events, timing::graph, timing::wait}) {
    if (clean(text) != name(method)) continue;
    if (model && method == timing::graph) refuse("--timing", text, "the CPU model has no graphs");
    return method;
  }
  refuse("--timing", text, "expected auto, events, graph or wait");
}

std::string family_list() {
  std::string names = "all";
  for (const std::string_view family : family_names) names.append(", ").append(family);
  return names + "; operators, " + operator_list();
}

/// The flags that choose the problems, as they were typed.
struct choices {
  words sizes, families;
  words types;  // Without any, each operator has its own.
  words operators{"gemm"}, layouts{"rcr"}, batches{"1"};
  std::string output, lda, ldb, ldd, random;
  std::string alpha = "1", beta = "0", precision = "full";
  operator_flags of_operators;
  bool model = false;
};

std::vector<problem> products_of_suite(const choices& typed, uint64_t seed) {
  words wanted;
  std::set<operation> operators;
  for (const auto& text : typed.families) {
    wanted.push_back(clean(text));
    if (const auto op = to_operation(text); op && *op != operation::gemm) {
      operators.insert(*op);
    } else if (wanted.back() == "operators") {
      for (size_t i = 1; i < operation_names.size(); ++i)
        operators.insert(static_cast<operation>(i));
    } else if (wanted.back() != "all" &&
               std::count(family_names.begin(), family_names.end(), wanted.back()) == 0) {
      refuse("--suite", text, "unknown family; choose from " + family_list());
    }
  }
  std::vector<problem> result;
  for (const std::string_view family : family_names) {
    const auto selects = [&](const std::string& word) { return word == "all" || word == family; };
    if (std::none_of(wanted.begin(), wanted.end(), selects)) continue;
    const std::vector<problem> products =
        typed.random.empty()
            ? suite_products(family)
            : random_products(family, parse_whole("--random", typed.random, 1, 10'000), seed);
    result.insert(result.end(), products.begin(), products.end());
  }
  for (const operation op : operators) {
    const std::vector<problem> products = operator_suite(op, seed);
    result.insert(result.end(), products.begin(), products.end());
  }
  return result;
}

int parse_ld(const std::string& flag, const std::string& text, const problem& p,
             const matrix_layout& packed) {
  if (text.empty()) return 0;
  const int ld = parse_whole(flag, text, 1, max_extent);
  if (static_cast<size_t>(ld) < packed.length) {
    refuse(flag, text,
           to_string(p.size) + ' ' + to_string(p.layout) + " needs at least " +
               std::to_string(packed.length));
  }
  return ld;
}

words usual_sizes(operation op, bool model) {
  if (is_attention(op)) {
    return {model                              ? "1x4x70x128"
            : op == operation::paged_attention ? "32x32x4096x128"
                                               : "4x16x4096x128"};
  }
  if (op != operation::gemm) {
    return model ? words{"37x72x160"} : words{"16x8192x8192", "4096x4096x4096"};
  }
  return model ? words{"64x64x64", "255x257x253", "256x256x256"}
               : words{"1024x1024x1024", "2048x2048x2048", "4096x4096x4096", "4095x4097x4093",
                       "8192x8192x8192"};
}

void add_gemms(const choices& typed, const words& sizes, std::vector<problem>& result) {
  std::vector<gemm_layout> layouts;
  for (const auto& text : typed.layouts) {
    for (const gemm_layout layout : parse_layouts(text)) layouts.push_back(layout);
  }
  for (const auto& size : sizes) {
    const auto [m, n, k] = tools::parse_extents("--size", size, max_extent);
    for (const auto& batch : typed.batches) {
      for (const gemm_layout layout : layouts) {
        problem p;
        p.size = {m, n, k};
        p.layout = layout;
        p.batch = parse_whole("--batch", batch, 1, max_extent);
        p.lda = parse_ld("--lda", typed.lda, p, p.a());
        p.ldb = parse_ld("--ldb", typed.ldb, p, p.b());
        p.ldd = parse_ld("--ldd", typed.ldd, p, p.d());
        result.push_back(p);
      }
    }
  }
}

std::vector<problem> products_of_sizes(const choices& typed, uint64_t seed) {
  std::vector<problem> result;
  for (const auto& text : typed.operators) {
    const auto op = to_operation(text);
    if (!op) refuse("--operator", text, "unknown operator; choose from gemm, " + operator_list());
    const words sizes = typed.sizes.empty() ? usual_sizes(*op, typed.model) : typed.sizes;
    if (*op == operation::gemm) {
      add_gemms(typed, sizes, result);
      continue;
    }
    for (const auto& size : sizes) {
      result.push_back(operator_problem(*op, size, typed.of_operators, seed));
    }
  }
  return result;
}

void set_types(problem& p, const std::string& type, const choices& typed) {
  p.type = parse_type(type);
  if (p.op != operation::gemm) {
    require_type(p, type);
    p.output = operator_output(p.type);
    return;
  }
  p.output = parse_output(typed.output, p.type, !typed.families.empty());
  p.three_xf32 = is_three_xf32(typed.precision, p.type);
  p.alpha = parse_scalar("--alpha", typed.alpha, p.type, p.size.k);
  p.beta = parse_scalar("--beta", typed.beta, p.type, 1);
}

std::vector<problem> parse_problems(const choices& typed, uint64_t seed) {
  const bool suite = !typed.families.empty();
  const auto products = suite ? products_of_suite(typed, seed) : products_of_sizes(typed, seed);
  std::vector<problem> result;
  for (size_t i = 0; i < std::max<size_t>(typed.types.size(), 1); ++i) {
    for (problem p : products) {
      const char* const usual = p.op == operation::scaled           ? "fp8"
                                : p.op == operation::gemm && !suite ? "f16"
                                                                    : "bf16";
      set_types(p, typed.types.empty() ? usual : typed.types[i], typed);
      result.push_back(p);
    }
  }
  return result;
}

/// Refuses a flag that would be ignored.
void require_use(const CLI::App& app, const std::vector<problem>& problems) {
  const auto count = [&](bool (*takes)(operation)) {
    return static_cast<size_t>(std::count_if(problems.begin(), problems.end(),
                                             [&](const problem& p) { return takes(p.op); }));
  };
  const auto require = [&](bool used, const char* by, std::initializer_list<const char*> flags) {
    for (const char* flag : flags) {
      if (used || app.count(flag) == 0) continue;
      throw std::invalid_argument(std::string(flag) + " is only for " + by);
    }
  };
  const size_t gemms = count([](operation op) { return op == operation::gemm; });
  require(gemms == problems.size(), "the operator gemm", {"--tune", "--random"});
  require(gemms != 0, "the operator gemm",
          {"--layout", "--batch", "--lda", "--ldb", "--ldd", "--output-type", "--precision",
           "--alpha", "--beta"});
  require(count([](operation op) { return op == operation::quantized; }) != 0,
          "--operator quantized", {"--weights", "--group"});
  require(count([](operation op) { return op == operation::grouped; }) != 0, "--operator grouped",
          {"--experts"});
  const size_t paged = count([](operation op) { return op == operation::paged_attention; });
  require(paged != 0, "--operator paged_attention", {"--page-tokens"});
  require(count(is_attention) > paged, "--operator attention and attention_backward", {"--keys"});
  require(count(is_attention) != 0, "the operators of attention",
          {"--key-heads", "--causal", "--window", "--soft-cap"});
}

}  // namespace

std::optional<options> parse_options(int argc, const char* const* argv, bool model,
                                     std::ostream& out) {
  choices typed;
  typed.model = model;
  operator_flags& extra = typed.of_operators;
  std::string warmup = model ? "0" : "10";
  std::string iterations = model ? "3" : "50";
  std::string seed = "1";
  std::string method = "auto";
  options result;

  CLI::App app{"Validates and times D = alpha * A * B + beta * C, its variants, and attention.",
               "wavemma-bench"};
  app.footer(
      "--operator, --size, --type, --layout, --batch and --suite may repeat, or take a list with "
      "commas.");
  app.set_version_flag("--version", "wavemma-bench " WAVEMMA_VERSION_STRING, "Print the version");
  const auto add = [&](const char* flag, auto& value, const char* kind, const std::string& help) {
    return app.add_option(flag, value, help)->type_name(kind)->capture_default_str();
  };
  // For those where an empty value would pass for none.
  const auto add_optional = [&](const char* flag, std::string& value, const char* kind,
                                const std::string& help) {
    return add(flag, value, kind, help)->check([](const std::string& text) {
      return std::string(text.empty() ? "expected a value" : "");
    });
  };
  const std::array of_sizes{
      add("--operator", typed.operators, "NAME", "gemm, " + operator_list())->delimiter(','),
      app.add_option("--size", typed.sizes,
                     "A is MxK and B is KxN. For attention: batch x heads x length x head size")
          ->type_name("MxNxK")
          ->delimiter(','),
      add("--layout", typed.layouts, "ABD",
          "r (row-major) or c for each of A, B, D; NN, NT, TN, TT; all")
          ->delimiter(','),
      add("--batch", typed.batches, "COUNT", "Products in each call")->delimiter(','),
      add_optional("--lda", typed.lda, "COUNT", "A's leading dimension; tightly packed by default"),
      add_optional("--ldb", typed.ldb, "COUNT", "B's"),
      add_optional("--ldd,--ldc", typed.ldd, "COUNT", "C's and D's"),
      add("--weights", extra.weights, "CODE", "Of quantized: int4, int8, fp8 or fp4"),
      add("--group", extra.group, "COUNT", "Of quantized: the weights that share a scale"),
      add("--experts", extra.experts, "COUNT", "Of grouped, which share the M rows unevenly"),
      add_optional("--key-heads", extra.key_heads, "COUNT", "Of attention: those of K and V"),
      add_optional("--keys", extra.keys, "COUNT", "Of attention: the length of K and V"),
      app.add_flag("--causal", extra.causal, "Of attention: hide later keys"),
      add_optional("--window", extra.window, "COUNT", "Of attention: the keys that a query sees"),
      add_optional("--soft-cap", extra.soft_cap, "NUMBER", "Of attention: caps scores by tanh"),
      add("--page-tokens", extra.page_tokens, "COUNT", "Of paged_attention: the tokens in a page")};
  auto* const suite =
      app.add_option("--suite", typed.families,
                     "Products of real models, in bf16 with cold weights: " + family_list())
          ->type_name("FAMILY")
          ->delimiter(',')
          ->expected(0, -1);
  for (auto* const option : of_sizes) suite->excludes(option);
  add_optional("--random", typed.random, "COUNT", "Draw this many of each family by --seed instead")
      ->needs(suite);
  app.add_option("--type", typed.types, "Of the inputs: " + type_names())
      ->type_name("TYPE")
      ->delimiter(',');
  add_optional("--output-type", typed.output, "TYPE",
               "Of C and D: f16, bf16 or same; the accumulator's by default");
  add("--precision", typed.precision, "HOW", "full, or three_xf32: f32 as three xf32 products");
  add("--alpha", typed.alpha, "NUMBER", "Scales A * B");
  add("--beta", typed.beta, "NUMBER", "Scales C");
  add("--timing", method, "HOW",
      "auto, events, graph, or wait: a default call and a wait after it");
  app.add_flag("--cold,!--warm", result.cold, "Keep B, or K and V, out of the cache, or not");
  add("--warmup", warmup, "COUNT", "Untimed runs");
  add("--iterations", iterations, "COUNT", "Timed runs, of which the median is shown");
  add("--seed", seed, "NUMBER", "Of the random data and sizes");
  app.add_flag("--tune", result.tune, "Try tile shapes, splits and bands, and print the winners");
  app.add_flag("--list", result.list, "Print the products, and run nothing");
  const auto add_file = [&](const char* flag, std::optional<std::string>& path, const char* help) {
    const auto take = [flag, &path](const std::string& text) {
      path = tools::parse_file_name(flag, text);
    };
    app.add_option_function<std::string>(flag, take, help)->type_name("FILE")->excludes("--list");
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

  if (suite->count() != 0) {
    if (typed.families.empty() || typed.families == words{""}) typed.families = {"all"};
    if (app.count("--cold") == 0) result.cold = true;
    if (app.count("--warmup") == 0 && !model) warmup = "3";
    if (app.count("--iterations") == 0 && !model) iterations = "20";
  }
  result.method = parse_timing(method, model);
  result.warmup = parse_whole("--warmup", warmup, 0, max_repeats);
  result.iterations = parse_whole("--iterations", iterations, 1, max_repeats);
  result.seed = parse_whole<uint64_t>("--seed", seed, 0, std::numeric_limits<uint64_t>::max());
  result.problems = parse_problems(typed, result.seed);
  require_use(app, result.problems);
  return result;
}

}  // namespace wavemma::bench
