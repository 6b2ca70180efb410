// What the model tells users: its settings, and reports of faults, each printed once.
//
// Every program compiles these headers. So rare paths are marked cold, and short lists are linked
// by hand: each standard container costs as much to compile as a small kernel.
#pragma once

#include <wavemma/support/call_site.hpp>

#include <strings.h>

#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

namespace wavemma::detail::model {

[[gnu::cold, gnu::format(printf, 1, 2)]] inline std::string text(const char* pattern, ...) {
  std::array<char, 2048> buffer{};
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(buffer.data(), buffer.size(), pattern, arguments);
  va_end(arguments);
  return buffer.data();
}

[[gnu::always_inline]] inline bool same_place(const call_site& a, const call_site& b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

/// Adds bytes to a hash.
inline std::uint64_t mixed(std::uint64_t hash, const void* first, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) {
    hash = ((hash + 1) ^ static_cast<const unsigned char*>(first)[i]) * 0x100000001B3U;
    hash ^= hash >> 29U;
  }
  return hash;
}

[[noreturn, gnu::cold]] inline void refuse_setting(const char* name, const char* value,
                                                   const char* wanted) {
  std::fprintf(stderr, "wavemma model: %s is \"%s\"; it must be %s.\n", name, value, wanted);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

[[gnu::cold]] inline bool read_switch(const char* name, bool fallback) {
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

[[gnu::cold]] inline long read_number(const char* name, long fallback, long least, long most) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return fallback;
  char* end = nullptr;
  const long number = std::strtol(value, &end, 10);
  if (number < least || number > most || *end != '\0') {
    refuse_setting(name, value, text("a number from %ld to %ld", least, most).c_str());
  }
  return number;
}

#if defined(WAVEMMA_MODEL_UNCHECKED)
inline constexpr bool checks_by_default = false;
#else
inline constexpr bool checks_by_default = true;
#endif

struct model_settings {
  bool checks = read_switch("WAVEMMA_MODEL_CHECKS", checks_by_default);
  bool advice = read_switch("WAVEMMA_MODEL_ADVICE", false);
  long wait_ms = read_number("WAVEMMA_MODEL_WAIT_MS", 5000, 1, 1L << 30);
  std::size_t stack_bytes =
      static_cast<std::size_t>(read_number("WAVEMMA_MODEL_STACK_KIB", 512, 64, 65536)) * 1024;
};

inline const model_settings& settings() noexcept {
  static const model_settings values;
  return values;
}

struct fault {
  call_site site;
  std::string problem;
  /// A literal that says what to change. With the site, it tells repeats of one fault from other
  /// faults.
  const char* cure = "";
};

/// Prints each fault once, and makes the process fail even if it ignores HIP's error.
class fault_log {
 public:
  /// `where` is "a launch", or names a lane.
  [[gnu::cold]] static void report(const fault& found, const char* where) {
    const std::lock_guard lock(mutex_);
    for (const entry* seen = latest_; seen != nullptr; seen = seen->earlier) {
      if (same_place(seen->site, found.site) && std::strcmp(seen->cure, found.cure) == 0) {
        ++repeats_;
        return;
      }
    }
    if (faults_++ == 0) std::atexit(finish);
    latest_ = new entry{found.site, found.cure, latest_};
    std::fprintf(stderr, "%s:%d: error: %s\n  in %s (model of %s)\n  %s\n", found.site.file,
                 found.site.line, found.problem.c_str(), where, WAVEMMA_MODEL, found.cure);
  }

 private:
  struct entry {
    call_site site;
    const char* cure;
    const entry* earlier;
  };

  static void finish() {
    std::fprintf(stderr, "wavemma model: faults reported: %d; repeats not shown: %d\n", faults_,
                 repeats_);
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }

  static inline std::mutex mutex_;
  static inline const entry* latest_ = nullptr;
  static inline int faults_ = 0;
  static inline int repeats_ = 0;
};

}  // namespace wavemma::detail::model
