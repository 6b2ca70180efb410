// What the model tells users: its settings, and reports of faults, each printed once.
#pragma once

#include <wavemma/support/call_site.hpp>

#include <strings.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

namespace wavemma::detail::model {

[[gnu::format(printf, 1, 2)]] inline std::string text(const char* pattern, ...) {
  std::array<char, 2048> buffer{};
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(buffer.data(), buffer.size(), pattern, arguments);
  va_end(arguments);
  return buffer.data();
}

inline bool same_place(const call_site& a, const call_site& b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

inline std::string place(const call_site& site) { return text("%s:%d", site.file, site.line); }

[[noreturn]] inline void refuse_setting(const char* name, const char* value, const char* wanted) {
  std::fprintf(stderr, "wavemma model: %s is \"%s\"; it must be %s.\n", name, value, wanted);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

inline bool read_switch(const char* name, bool fallback) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return fallback;
  for (const char* word : {"1", "on", "yes", "true"}) {
    if (strcasecmp(value, word) == 0) return true;
  }
  for (const char* word : {"0", "off", "no", "false"}) {
    if (strcasecmp(value, word) == 0) return false;
  }
  refuse_setting(name, value, "1 or 0");
}

inline std::size_t read_stack_bytes() {
  constexpr const char* name = "WAVEMMA_MODEL_STACK_KIB";
  const char* value = std::getenv(name);
  char* end = nullptr;
  const long kib = value == nullptr ? 512 : std::strtol(value, &end, 10);
  if (kib < 64 || kib > 65536 || (end != nullptr && *end != '\0')) {
    refuse_setting(name, value, "a number from 64 to 65536");
  }
  return static_cast<std::size_t>(kib) * 1024;
}

struct model_settings {
  bool checks = read_switch("WAVEMMA_MODEL_CHECKS", true);
  bool advice = read_switch("WAVEMMA_MODEL_ADVICE", false);
  std::size_t stack_bytes = read_stack_bytes();
};

inline const model_settings& settings() {
  static const model_settings values;
  return values;
}

struct fault {
  call_site site;
  std::string problem;
  /// What to change. With the site, it tells repeats of one fault from other faults.
  const char* cure = "";
};

/// Prints each fault once, and makes the process fail even if it ignores HIP's error.
class fault_log {
 public:
  static void report(const fault& found, const std::string& where) {
    fault_log& log = instance();
    const std::lock_guard lock(log.mutex_);
    if (log.counts_.empty()) std::atexit(finish);
    if (log.counts_[{place(found.site), found.cure}]++ != 0) return;
    std::fprintf(stderr, "%s: error: %s\n  in %s (model of %s)\n  %s\n", place(found.site).c_str(),
                 found.problem.c_str(), where.c_str(), WAVEMMA_MODEL, found.cure);
  }

 private:
  static fault_log& instance() {
    static fault_log log;
    return log;
  }

  static void finish() {
    int repeats = 0;
    for (const auto& [key, count] : instance().counts_) repeats += count - 1;
    std::fprintf(stderr, "wavemma model: faults reported: %zu; repeats not shown: %d\n",
                 instance().counts_.size(), repeats);
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, int> counts_;
};

}  // namespace wavemma::detail::model
