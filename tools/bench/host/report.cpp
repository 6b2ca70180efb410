#include "report.hpp"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace wavemma::bench {
namespace {

using json = nlohmann::ordered_json;
using figure = std::optional<double>;

// Fields may be added within a version. Removing one or changing its meaning needs the next.
constexpr int format_version = 1;

const char* status(const measurement& m) { return m.validation.passed() ? "PASS" : "FAIL"; }

// A time of zero means that the clock was too coarse.
figure tflops(const problem& p, const std::optional<measurement>& m) {
  if (!m || !m->median_ms || *m->median_ms <= 0) return std::nullopt;
  return 2e-9 * p.size.m * p.size.n * p.size.k / *m->median_ms;
}

figure ratio(const row& r) {
  const figure ours = tflops(r.task, r.ours);
  const figure blas = tflops(r.task, r.blas);
  return ours && blas ? figure(*ours / *blas) : std::nullopt;
}

json or_null(figure value) { return value ? json(*value) : json(); }
json or_null(const std::string& text) { return text.empty() ? json() : json(text); }

// Flat and complete in itself, so that it is also a line of the CSV.
json record(const report& results, const row& r) {
  const verdict& validation = r.ours.validation;
  return {
      {"device", results.device.name},
      {"model", results.device.model},
      {"timed_on", results.device.model ? "cpu" : "gpu"},
      {"type", name(r.task.type)},
      {"output_type", name(accumulator_of(r.task.type))},
      {"layout", to_string(r.layout)},
      {"m", r.task.size.m},
      {"n", r.task.size.n},
      {"k", r.task.size.k},
      {"alpha", r.task.alpha},
      {"beta", r.task.beta},
      {"seed", results.settings.seed},
      {"warmup", results.settings.warmup},
      {"iterations", results.settings.iterations},
      {"status", status(r.ours)},
      {"failure", or_null(validation.failure)},
      {"checked_elements", validation.checked},
      {"error_over_bound", validation.passed() ? json(validation.worst_error) : json()},
      {"median_ms", or_null(r.ours.median_ms)},
      {"tflops", or_null(tflops(r.task, r.ours))},
      {"blas", or_null(results.device.blas)},
      {"blas_status", r.blas ? json(status(*r.blas)) : json()},
      {"blas_median_ms", r.blas ? or_null(r.blas->median_ms) : json()},
      {"blas_tflops", or_null(tflops(r.task, r.blas))},
      {"ratio", or_null(ratio(r))},
      {"shape", r.tiles ? json(r.tiles->shape) : json()},
      {"band", r.tiles ? json(r.tiles->band) : json()},
  };
}

std::string csv_cell(const json& value) {
  if (value.is_null()) return "";
  if (!value.is_string()) return value.dump();
  std::string text = value;
  if (text.find_first_of("=+-@\t") == 0) text.insert(0, "'");  // Or a spreadsheet would run it.
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::ostringstream quoted;
  quoted << std::quoted(text, '"', '"');
  return quoted.str();
}

std::string cell(figure value, int digits = 4) {
  if (!value) return "-";
  std::ostringstream text;
  if (*value >= 1000) {
    text << std::fixed << std::setprecision(0);
  } else {
    text << std::showpoint << std::setprecision(digits);
  }
  text << *value;
  return text.str();
}

std::string align(const std::vector<std::vector<std::string>>& lines, size_t left_aligned) {
  std::vector<size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::ostringstream text;
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      text << (i == 0 ? "" : "  ") << (i < left_aligned ? std::left : std::right)
           << std::setw(static_cast<int>(widths[i])) << line[i];
    }
    text << '\n';
  }
  return text.str();
}

}  // namespace

std::string to_table(const report& results) {
  const device_info& device = results.device;
  const std::string clock = device.model ? "CPU " : "";
  std::vector<std::vector<std::string>> lines{
      {"on", "type", "C, D", "layout", "MxNxK", "check", clock + "ms", clock + "TFLOP/s"}};
  if (!device.blas.empty()) lines[0].insert(lines[0].end(), {device.blas + " TFLOP/s", "ratio"});
  if (results.settings.tune) lines[0].insert(lines[0].end(), {"shape", "band"});

  for (const row& r : results.rows) {
    lines.push_back({device.model ? "model" : "GPU", std::string(name(r.task.type)),
                     std::string(name(accumulator_of(r.task.type))), to_string(r.layout),
                     to_string(r.task.size), status(r.ours), cell(r.ours.median_ms),
                     cell(tflops(r.task, r.ours))});
    if (!device.blas.empty()) {
      const bool wrong = r.blas && !r.blas->validation.passed();
      lines.back().push_back(wrong ? "wrong" : cell(tflops(r.task, r.blas)));
      lines.back().push_back(cell(ratio(r), 3));
    }
    if (r.tiles) {
      lines.back().push_back(std::to_string(r.tiles->shape));
      lines.back().push_back(std::to_string(r.tiles->band));
    }
  }
  return "Device: " + device.name + '\n' +
         (device.model ? "These times are this CPU's, and say nothing about any GPU.\n" : "") +
         '\n' + align(lines, 6);
}

std::string to_json(const report& results) {
  json records = json::array();
  for (const row& r : results.rows) records.push_back(record(results, r));
  return json{{"format_version", format_version}, {"results", records}}.dump(2) + '\n';
}

std::string to_csv(const report& results) {
  std::string header;
  std::string body;
  for (const row& r : results.rows) {
    const json fields = record(results, r);
    header = "format_version";
    body += std::to_string(format_version);
    for (const auto& field : fields.items()) {
      header += ',' + field.key();
      body += ',' + csv_cell(field.value());
    }
    body += '\n';
  }
  return header + '\n' + body;
}

}  // namespace wavemma::bench
