// Where an access was made, in 32 bits: a call that knows its own line, or an address in the code,
// whose line is looked up only for a report.
#pragma once

#include <wavemma_model/report.hpp>
#include <wavemma_model/unwatched.hpp>

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <cstdint>
#include <string_view>

namespace wavemma::detail::model {

using place = std::uint32_t;

class places {
 public:
  struct named {
    const char* name;
    call_site site;
  };

  WAVEMMA_UNWATCHED static place of_call(const char* name, call_site site) {
    static thread_local place recent[64];
    place& guess = recent[static_cast<unsigned>(site.line) % 64];
    if (!is_call(guess, name, site)) guess = add_call(name, site);
    return guess;
  }

  /// `code` follows the instruction. It is kept as a distance from this file's own data, which all
  /// of a program's code, or all of a shared library's, is near.
  [[gnu::always_inline]] static place of_code(const void* code) {
    const std::uintptr_t distance = anchor() - reinterpret_cast<std::uintptr_t>(code) + reach;
    return distance - most_calls < 2 * reach - most_calls ? static_cast<place>(distance)
                                                          : of_far_code(code);
  }

  [[gnu::cold]] static named describe(place where) {
    if (where >= most_calls) return {"a plain access", line_of(anchor() + reach - where)};
    const named& call = calls_[where];
    if (call.name != nullptr) return call;
    return {"a plain access", line_of(reinterpret_cast<std::uintptr_t>(call.site.file))};
  }

  /// Whether the model's own code is here, perhaps by way of the standard library's.
  [[gnu::cold]] static bool is_in_model(place where) {
    const auto is_not_standard = [](std::string_view file) {
      return file.find("/include/c++/") == std::string_view::npos;
    };
    if (where < most_calls) return false;
    const char* const file = line_of(anchor() + reach - where, is_not_standard).file;
    return std::strstr(file, "wavemma_model/") != nullptr ||
           std::strstr(file, "wavemma/target/model") != nullptr;
  }

  using trace = std::array<void*, 32>;

  [[gnu::cold]] static trace calls_so_far() {
    trace frames{};
    backtrace(frames.data(), frames.size());
    return frames;
  }

  /// `site`, or if that is in the library, as for an operator, the program's line that led there.
  [[gnu::cold]] static call_site users_line(call_site site, const trace& frames = calls_so_far()) {
    if (site.line != 0 && is_users(site.file)) return site;
    for (void* const frame : frames) {
      if (frame == nullptr) break;
      const call_site caller = line_of(reinterpret_cast<std::uintptr_t>(frame));
      if (caller.line != 0 && is_users(caller.file)) return caller;
    }
    return site;
  }

  static bool is_users(std::string_view file) {
    const auto has = [&](const char* part) { return file.find(part) != std::string_view::npos; };
    return !has("include/wavemma/") && !has("library/runtime/") && !has("library/compat/") &&
           !has("/include/c++/");
  }

 private:
  static constexpr place most_calls = 32768;
  static constexpr std::uintptr_t reach = std::uintptr_t{1} << 31U;

  [[gnu::always_inline]] static std::uintptr_t anchor() {
    return reinterpret_cast<std::uintptr_t>(&count_);
  }

  /// It is listed as a call with no name, and the line only spreads such calls over the cache.
  static place of_far_code(const void* code) {
    const auto line = static_cast<int>(reinterpret_cast<std::uintptr_t>(code) % 61);
    return of_call(nullptr, {static_cast<const char*>(code), line});
  }

  [[gnu::always_inline]] static bool is_call(place where, const char* name, call_site site) {
    const named& call = calls_[where];
    return call.name == name && call.site.line == site.line && call.site.file == site.file;
  }

  static place add_call(const char* name, call_site site) {
    const std::lock_guard lock(mutex_);
    for (place i = 0; i < count_; ++i) {
      if (is_call(i, name, site)) return i;
    }
    if (count_ == most_calls) return 0;
    calls_[count_] = {name, site};
    return count_++;
  }

  /// The innermost line in a `wanted` file among the functions that were inlined here.
  [[gnu::cold]] static call_site line_of(std::uintptr_t code,
                                         bool (*wanted)(std::string_view) = is_users) {
    Dl_info symbol{};
    void* module = nullptr;
    call_site found{"(unknown line: install binutils, and build with -g)", 0};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only looked up.
    if (dladdr1(reinterpret_cast<void*>(code), &symbol, &module, RTLD_DL_LINKMAP) == 0)
      return found;
    const auto& image = *static_cast<const link_map*>(module);
    const std::string path = *image.l_name != '\0' ? image.l_name : text("/proc/%d/exe", getpid());
    if (path.find('\'') != std::string::npos) return found;
    const std::string command =
        text("addr2line -i -e '%s' %zx 2>/dev/null", path.c_str(), code - 1 - image.l_addr);
    // NOLINTNEXTLINE(bugprone-command-processor, cert-env33-c): the only argument is quoted.
    FILE* const lines = popen(command.c_str(), "r");
    if (lines == nullptr) return found;
    std::array<char, 4096> line{};
    bool settled = false;
    while (std::fgets(line.data(), line.size(), lines) != nullptr) {
      char* const colon = std::strrchr(line.data(), ':');
      if (settled || colon == nullptr || line[0] == '?') continue;
      *colon = '\0';
      found = {strdup(from_here(line.data())),
               static_cast<int>(std::strtol(colon + 1, nullptr, 10))};
      settled = wanted(line.data());
    }
    pclose(lines);
    return found;
  }

  static const char* from_here(const char* path) {
    std::array<char, 4096> folder{};
    if (getcwd(folder.data(), folder.size()) == nullptr) return path;
    const std::size_t length = std::strlen(folder.data());
    const bool inside = std::strncmp(path, folder.data(), length) == 0 && path[length] == '/';
    return inside ? path + length + 1 : path;
  }

  static inline std::mutex mutex_;
  static inline named* const calls_ = static_cast<named*>(std::calloc(most_calls, sizeof(named)));
  static inline place count_ = 0;
};

}  // namespace wavemma::detail::model
