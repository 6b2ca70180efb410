#include "logbook.hpp"

#include <stdexcept>
#include <utility>

#include "tunings.hpp"

namespace wavemma::bench {

logbook::logbook(const options& settings, std::ostream& out, std::ostream& err)
    : csv_(settings.csv), json_(settings.json), out_(&out), err_(&err), results_{{}, settings, {}} {
  if (csv_ && json_ && csv_->overwrites(*json_)) {
    throw std::invalid_argument("--csv and --json name the same file");
  }
}

void logbook::begin(const device_info& device) {
  const std::scoped_lock lock(mutex_);
  results_.device = device;
}

void logbook::add(const std::vector<row>& rows) {
  const std::scoped_lock lock(mutex_);
  results_.rows.insert(results_.rows.end(), rows.begin(), rows.end());
}

void logbook::finish() {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  *out_ << to_table(results_) << (results_.settings.tune ? '\n' + to_tunings(results_) : "")
        << std::flush;
  if (!*out_) throw std::runtime_error("cannot write to standard output");
  closed_ = true;
  save(true);
}

void logbook::abandon() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(closed_, true) || results_.rows.empty()) return;
  *out_ << to_table(results_) << (results_.settings.tune ? '\n' + to_tunings(results_) : "")
        << std::flush;
  try {
    save(false);
  } catch (const std::exception& error) {
    *err_ << "wavemma-bench: " << error.what() << '\n';
  }
}

void logbook::save(bool whole_run) const {
  std::vector<tools::output_file::content> files;
  if (csv_) files.emplace_back(whole_run ? *csv_ : csv_->or_unused(".partial"), to_csv(results_));
  if (json_) {
    files.emplace_back(whole_run ? *json_ : json_->or_unused(".partial"), to_json(results_));
  }
  tools::output_file::write_all(files);
  if (whole_run) return;
  for (const auto& [file, text] : files) {
    *err_ << "wavemma-bench: stopped early; the finished rows are in '" << file.name() << "'\n";
  }
}

}  // namespace wavemma::bench
