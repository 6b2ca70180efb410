#include "report.hpp"

#include <algorithm>
#include <iomanip>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "peak.hpp"
#include "summary.hpp"

namespace wavemma::bench {
namespace {

using json = nlohmann::ordered_json;
using cells = std::vector<std::string>;

template <class Holds>
bool any_problem(const report& results, const Holds& holds) {
  return std::any_of(results.rows.begin(), results.rows.end(),
                     [&](const row& r) { return holds(r.task.op); });
}

// Fields may be added within a version. Removing one or changing its meaning needs the next. A
// reader of version 2 would take any row for a GEMM's, so only files of those have that version.
int format_version(const report& results) {
  return any_problem(results, [](operation op) { return op != operation::gemm; }) ? 3 : 2;
}

const char* status(const measurement& m) { return m.validation.passed() ? "PASS" : "FAIL"; }

figure share_of_peak(const device_info& device, const row& r) {
  const figure speed = tflops(r.task, r.ours);
  const figure peak = peak_tflops(device, r.task);
  return speed && peak ? figure(*speed / *peak) : std::nullopt;
}

const char* label(trial kind) {
  return kind == trial::planned ? "default" : kind == trial::best ? "best" : "other";
}

json or_null(figure value) { return value ? json(*value) : json(); }
json or_null(const std::string& text) { return text.empty() ? json() : json(text); }

void add_operator(json& fields, const problem& p) {
  const auto add = [&](bool applies, const char* key, const json& value) {
    fields[key] = applies ? value : json();
  };
  const attention_form& form = p.attention;
  const bool attends = is_attention(p.op);
  add(true, "operator", name(p.op));
  add(true, "form", or_null(form_text(p)));
  add(p.op == operation::quantized, "weights", name(p.weights));
  add(p.op == operation::quantized, "group", p.group);
  add(p.op == operation::grouped, "experts", p.expert_ends.size());
  add(attends, "heads", form.heads);
  add(attends, "key_heads", form.key_heads);
  add(attends, "queries", form.queries);
  add(attends, "keys", form.keys);
  add(attends, "head_size", form.head_size);
  add(attends, "causal", form.causal);
  add(attends, "window", form.window);
  add(attends, "soft_cap", form.soft_cap);
  add(p.op == operation::paged_attention, "page_tokens", form.page_tokens);
  if (!attends) return;
  for (const char* key : {"layout", "m", "n", "k", "alpha", "beta", "lda", "ldb", "ldd"}) {
    fields[key] = nullptr;
  }
}

// Flat and complete in itself, so that it is also a line of the CSV.
json record(const report& results, const row& r) {
  const verdict& validation = r.ours.validation;
  const bool tuned = results.settings.tune;
  json fields{
      {"device", results.device.name},
      {"model", results.device.model},
      {"timed_on", results.device.model ? "cpu" : "gpu"},
      {"type", name(r.task.type)},
      {"output_type", name(r.task.output)},
      {"layout", to_string(r.task.layout)},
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
      {"shape", tuned ? json(r.tiles.shape) : json()},
      {"band", tuned ? json(r.tiles.band) : json()},
      {"splits", tuned ? json(r.tiles.splits) : json()},
      {"tuning", tuned ? json(label(r.kind)) : json()},
      {"family", or_null(r.task.family)},
      {"name", or_null(r.task.name)},
      {"batch", r.task.batch},
      {"lda", r.task.a().ld},
      {"ldb", r.task.b().ld},
      {"ldd", r.task.d().ld},
      {"precision", precision_name(r.task)},
      {"timing", r.method == timing::automatic ? json() : json(name(r.method))},
      {"cold", r.cold},
      {"peak_tflops", or_null(peak_tflops(results.device, r.task))},
      {"share_of_peak", or_null(share_of_peak(results.device, r))},
      {"gb_per_s", or_null(bandwidth(r.task, r.ours))},
  };
  add_operator(fields, r.task);
  return fields;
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

std::string align(const std::vector<cells>& lines, size_t left_aligned) {
  std::vector<size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - line[i].size(), ' ');
      text += (i == 0 ? "" : "  ") + (i < left_aligned ? line[i] + padding : padding + line[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

/// Gathers a table column by column, so that a heading stands beside what makes its cells.
template <class Item>
class table {
 public:
  explicit table(std::vector<Item> items) : items_(std::move(items)), lines_(items_.size() + 1) {}

  template <class Cell>
  void add(const std::string& heading, const Cell& cell_of) {
    lines_[0].push_back(heading);
    for (size_t i = 0; i < items_.size(); ++i) lines_[i + 1].emplace_back(cell_of(items_[i]));
  }

  /// Leaves the column out if every cell is `usual`.
  template <class Cell>
  void add_unless(const std::string& usual, const std::string& heading, const Cell& cell_of) {
    if (any([&](const Item& item) { return cell_of(item) != usual; })) add(heading, cell_of);
  }

  template <class Holds>
  bool any(const Holds& holds) const {
    return std::any_of(items_.begin(), items_.end(), holds);
  }

  /// The columns so far are aligned to the left, and later ones to the right.
  void end_words() { words_ = lines_[0].size(); }

  std::string text() const { return align(lines_, words_); }

 private:
  std::vector<Item> items_;
  std::vector<cells> lines_;
  size_t words_ = 0;
};

void add_problem(table<row>& t) {
  t.add_unless("", "family", [](const row& r) { return r.task.family; });
  const auto of_products = [](const row& r, const std::string& text, const char* otherwise) {
    return is_attention(r.task.op) ? otherwise : text;
  };
  t.add_unless("gemm", "operator", [](const row& r) { return name(r.task.op); });
  t.add("type", [](const row& r) { return name(r.task.type); });
  t.add_unless("-", "C, D",
               [&](const row& r) { return of_products(r, std::string(name(r.task.output)), "-"); });
  t.add_unless("-", "layout",
               [&](const row& r) { return of_products(r, to_string(r.task.layout), "-"); });
  t.add_unless("1", "batch",
               [&](const row& r) { return of_products(r, std::to_string(r.task.batch), "1"); });
  t.add(t.any([](const row& r) { return is_attention(r.task.op); }) ? "size" : "MxNxK",
        [](const row& r) { return size_text(r.task); });
  t.add_unless("", "form", [](const row& r) { return form_text(r.task); });
  t.add_unless("full", "precision", [](const row& r) { return precision_name(r.task); });
}

std::string percent(figure share) { return share ? cell(100 * *share, 3) + '%' : "-"; }

std::string rows_table(const report& results) {
  const device_info& device = results.device;
  const std::string clock = device.model ? "CPU " : "";
  std::vector<row> shown;
  std::copy_if(results.rows.begin(), results.rows.end(), std::back_inserter(shown),
               [](const row& r) { return r.kind != trial::other || !r.ours.validation.passed(); });

  table t(std::move(shown));
  t.add("on", [&](const row& /*r*/) { return device.model ? "model" : "GPU"; });
  add_problem(t);
  t.add("check", [](const row& r) { return status(r.ours); });
  t.end_words();
  t.add(clock + "ms", [](const row& r) { return cell(r.ours.median_ms); });
  t.add(clock + "TFLOP/s", [](const row& r) { return cell(tflops(r.task, r.ours)); });
  t.add(clock + "GB/s", [](const row& r) { return cell(bandwidth(r.task, r.ours)); });
  t.add_unless("-", "of peak", [&](const row& r) { return percent(share_of_peak(device, r)); });
  if (!device.blas.empty() && any_problem(results, has_peer)) {
    t.add(device.blas + " TFLOP/s", [](const row& r) {
      return r.blas && !r.blas->validation.passed() ? "wrong" : cell(tflops(r.task, r.blas));
    });
    t.add("ratio", [](const row& r) { return cell(ratio(r), 3); });
  }
  if (results.settings.tune) {
    for (const auto& column : {std::pair{"shape", &tiling::shape},
                               {"band", &tiling::band},
                               {"splits", &tiling::splits}}) {
      t.add(column.first, [&](const row& r) {
        return r.kind == trial::planned ? "-" : std::to_string(r.tiles.*column.second);
      });
    }
  }
  return t.text();
}

std::string summary_table(const report& results, bool tuned) {
  const std::vector<summary> families = summarize(results.rows, tuned);
  if (families.back().compared < 2) return "";
  table t(families);
  t.add("family", [](const summary& s) { return s.family; });
  t.add("worst product", [](const summary& s) { return s.worst_product; });
  t.end_words();
  t.add("products", [](const summary& s) { return std::to_string(s.products); });
  t.add_unless("0", "failed", [](const summary& s) { return std::to_string(s.failed); });
  t.add_unless("0", "no ratio",
               [](const summary& s) { return std::to_string(s.products - s.compared); });
  t.add("worst", [](const summary& s) { return cell(s.worst_ratio, 3); });
  t.add("geometric mean", [](const summary& s) { return cell(s.geometric_mean, 3); });
  return "\nRatios to " + results.device.blas + (tuned ? ", with the best tilings" : "") + ":\n" +
         t.text();
}

std::string notes(const report& results) {
  std::string text;
  if (results.device.model) text += "These times are this CPU's, and say nothing about any GPU.\n";
  if (results.settings.method == timing::wait) {
    text += "Each time is the host's, for a call with no workspace and a wait after it.\n";
  }
  if (!results.device.blas.empty() && any_problem(results, is_compressed)) {
    text += "Beside quantized and sparse weights, " + results.device.blas +
            " multiplies dense bf16 of the same size.\n";
  }
  if (results.settings.cold) {
    const auto warm = std::count_if(results.rows.begin(), results.rows.end(), [](const row& r) {
      return r.kind == trial::planned && !r.cold;
    });
    text +=
        "The weights are cold" +
        (warm == 0 ? "" : ", but for " + std::to_string(warm) + " too small to leave the cache") +
        ".\n";
  }
  return text;
}

}  // namespace

std::string to_list(const std::vector<problem>& problems) {
  std::vector<row> rows(problems.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i].task = problems[i];
  table t(std::move(rows));
  add_problem(t);
  t.add_unless("", "name", [](const row& r) { return r.task.name; });
  t.end_words();
  return t.text();
}

std::string to_table(const report& results) {
  return "Device: " + results.device.name + '\n' + notes(results) + '\n' + rows_table(results) +
         summary_table(results, false) +
         (results.settings.tune ? summary_table(results, true) : "");
}

std::string to_json(const report& results) {
  json records = json::array();
  for (const row& r : results.rows) records.push_back(record(results, r));
  json families = json::array();
  for (const summary& s : summarize(results.rows, false)) {
    families.push_back({{"family", s.family},
                        {"products", s.products},
                        {"failed", s.failed},
                        {"compared", s.compared},
                        {"geometric_mean", or_null(s.geometric_mean)},
                        {"worst_ratio", or_null(s.worst_ratio)},
                        {"worst_product", or_null(s.worst_product)}});
  }
  const bool complete = families.back().at("products") == results.settings.problems.size();
  const json document{{"format_version", format_version(results)},
                      {"complete", complete},
                      {"summary", families},
                      {"results", records}};
  return document.dump(2) + '\n';
}

std::string to_csv(const report& results) {
  std::string header;
  std::string body;
  const std::string version = std::to_string(format_version(results));
  for (const row& r : results.rows) {
    const json fields = record(results, r);
    header = "format_version";
    body += version;
    for (const auto& field : fields.items()) {
      header += ',' + field.key();
      body += ',' + csv_cell(field.value());
    }
    body += '\n';
  }
  return header + '\n' + body;
}

}  // namespace wavemma::bench
