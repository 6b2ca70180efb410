// wavemma-layout: shows which lane and element hold each entry of a fragment's matrix.
#include <CLI/CLI.hpp>
#include <wavemma/fragment/fragment.hpp>
#include <wavemma/version.hpp>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "common/output_file.hpp"
#include "common/words.hpp"
#include "drawings.hpp"

namespace wavemma::picture {
namespace {

using tools::clean;
using tools::refuse;
using drawing = std::string (*)(const fragment_map&);

/// The command line as it was typed.
struct arguments {
  std::string target;
  std::string role = "a";
  std::string shape = "16x16x16";
  std::optional<std::string> type;
  std::string k_order = "default_k";
  std::optional<std::string> form;
  std::string output = "-";
};

template <class T>
T choose(const std::string& flag, const std::string& text, const std::string& expected,
         const std::map<std::string, T>& choices) {
  const auto found = choices.find(clean(text));
  if (found == choices.end()) refuse(flag, text, "expected " + expected);
  return found->second;
}

/// The library takes any name that starts with "gfx", so typing errors are caught here.
std::string parse_target_name(const std::string& text) {
  static const std::set<std::string> listed{
#include "cxx/gpus.inc"
  };
  std::string name = clean(text);
  std::string gpu;
  if (name.rfind("sm", 0) == 0) {
    gpu = name.replace(2, name.find_first_not_of("_-", 2) - 2, "_");
  } else {
    gpu = name;
    std::replace(gpu.begin(), gpu.end(), '_', '-');
    for (const std::string option : {"-w64", ":xnack+", ":xnack-", ":sramecc+", ":sramecc-"}) {
      if (const auto at = gpu.find(option); at != std::string::npos) gpu.erase(at, option.size());
    }
  }
  if (listed.count(gpu) == 0) {
    const auto swapped = std::find_if(listed.begin(), listed.end(), [&](const std::string& other) {
      return std::is_permutation(gpu.begin(), gpu.end(), other.begin(), other.end());
    });
    refuse("--target", text,
           swapped != listed.end() ? "unknown target; did you mean " + *swapped + "?"
                                   : "unknown target; try gfx942, gfx1100, gfx1201-w64 or sm_90");
  }
  return name;
}

std::string type_names() {
  std::string names;
  for (int i = 1; i <= static_cast<int>(format::b1); ++i) {
    names.append(i == 1 ? "" : ", ").append(describe(static_cast<format>(i)).name);
  }
  return names;
}

subject parse_subject(const arguments& given) {
  const use role = choose<use>("--use", given.role, "a, b or accumulator",
                               {{"a", use::matrix_a},
                                {"matrix_a", use::matrix_a},
                                {"b", use::matrix_b},
                                {"matrix_b", use::matrix_b},
                                {"accumulator", use::accumulator},
                                {"acc", use::accumulator},
                                {"c", use::accumulator},
                                {"d", use::accumulator}});
  const policy k_order = choose<policy>("--policy", given.k_order, "default_k, wide_k or chained_k",
                                        {{"default_k", policy::default_k},
                                         {"default", policy::default_k},
                                         {"wide_k", policy::wide_k},
                                         {"wide", policy::wide_k},
                                         {"chained_k", policy::chained_k},
                                         {"chained", policy::chained_k}});
  const auto [m, n, k] = tools::parse_extents("--shape", given.shape, detail::largest_extent);
  const std::string type_name = given.type.value_or(role == use::accumulator ? "f32" : "f16");
  const format type = tools::to_format(type_name);
  if (type == format::none)
    refuse("--type", type_name, "unknown type; choose from " + type_names());
  return {parse_target_name(given.target), role, m, n, k, type, k_order};
}

drawing parse_form(const arguments& given) {
  if (given.form) {
    return choose<drawing>(
        "--format", *given.form, "table, csv or svg",
        {{"table", to_table}, {"text", to_table}, {"csv", to_csv}, {"svg", to_svg}});
  }
  const std::string suffix = clean(std::filesystem::path(given.output).extension());
  if (suffix == ".svg") return to_svg;
  if (suffix == ".csv") return to_csv;
  if (suffix == ".txt" || suffix.empty()) return to_table;
  refuse("--output", given.output, "expected a name that ends in .txt, .csv or .svg, or --format");
}

/// Nothing, once it has answered --help or --version.
std::optional<arguments> read_arguments(int argc, const char* const* argv) {
  arguments given;
  CLI::App app{"Shows which lane and element hold each entry of a fragment's matrix.",
               "wavemma-layout"};
  app.option_defaults()->ignore_case();
  app.set_version_flag("--version", "wavemma-layout " WAVEMMA_VERSION_STRING);
  app.footer("Types: " + type_names());
  const auto add = [&](const char* flag, auto& value, const char* kind, const std::string& help) {
    return app.add_option(flag, value, help)->type_name(kind);
  };
  add("--target", given.target, "GPU", "Such as gfx942, gfx1100, gfx1201-w64 or sm_90")->required();
  add("--use", given.role, "USE", "a (the default), b or accumulator");
  add("--shape", given.shape, "MxNxK",
      "Of the product, each up to " + std::to_string(detail::largest_extent) + "; " + given.shape +
          " by default");
  add("--type", given.type, "TYPE", "Of the fragment; by default f16, or f32 for an accumulator");
  add("--policy", given.k_order, "POLICY", "default_k, wide_k or chained_k");
  add("--format", given.form, "FORMAT", "table, csv or svg; by default as the file's name ends");
  add("-o,--output", given.output, "FILE", "Write here, not to standard output");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  }
  return given;
}

void show(const arguments& given) {
  const std::string file = tools::parse_file_name("--output", given.output);
  const drawing draw = parse_form(given);
  const std::string text = draw(fragment_map(parse_subject(given)));
  if (file != "-") {
    tools::output_file(file).write(text);
  } else if (!(std::cout << text << std::flush)) {
    throw std::runtime_error("cannot write to standard output");
  }
}

}  // namespace
}  // namespace wavemma::picture

int main(int argc, char** argv) {
  try {
    if (const auto given = wavemma::picture::read_arguments(argc, argv)) {
      wavemma::picture::show(*given);
    }
  } catch (const std::exception& error) {
    std::cerr << "wavemma-layout: " << error.what() << '\n';
    return 2;
  }
}
