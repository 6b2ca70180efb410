// Tells the user that a long run is alive.
#pragma once

#include <chrono>
#include <ostream>
#include <string>

namespace wavemma::bench {

class progress {
 public:
  explicit progress(std::ostream& stream) : stream_(&stream) {}

  void announce(const std::string& line) {
    *stream_ << line << '\n' << std::flush;
    last_ = clock::now();
  }

  /// Prints only after a silence, so that a quick row takes one line.
  void update(const std::string& step) {
    if (clock::now() - last_ > std::chrono::seconds(2)) announce("  " + step);
  }

 private:
  using clock = std::chrono::steady_clock;

  std::ostream* stream_;
  clock::time_point last_ = clock::now();
};

}  // namespace wavemma::bench
