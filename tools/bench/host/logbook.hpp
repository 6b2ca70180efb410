// Collects the finished rows, and hands them over however the run ends.
#pragma once

#include <mutex>
#include <optional>
#include <ostream>

#include "common/output_file.hpp"
#include "report.hpp"

namespace wavemma::bench {

/// Any thread may call its members.
class logbook {
 public:
  /// Throws now if the files that `settings` names could not be written later.
  logbook(const options& settings, std::ostream& out, std::ostream& err);

  void begin(const device_info& device);
  void add(const std::vector<row>& rows);

  /// Prints the table, and writes all of the files or none.
  void finish();
  /// For a run that stops early: prints and saves the rows so far, but replaces no file.
  void abandon();

 private:
  void save(bool whole_run) const;

  std::optional<tools::output_file> csv_, json_;
  std::ostream* out_;
  std::ostream* err_;
  std::mutex mutex_;
  report results_;
  bool closed_ = false;
};

}  // namespace wavemma::bench
