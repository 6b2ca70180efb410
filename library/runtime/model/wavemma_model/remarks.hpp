// What is legal but doubtful. With WAVEMMA_MODEL_ADVICE, each is printed once for each line.
#pragma once

#include <wavemma_model/places.hpp>

namespace wavemma::detail::model {

class remarks {
 public:
  static inline const bool are_wanted = settings().advice;

  /// `doubt` is a literal, and follows the name of the call or access.
  [[gnu::cold]] static void add(place where, const char* doubt) {
    const own_accesses own;
    const std::lock_guard lock(mutex_);
    for (const entry* seen = latest_; seen != nullptr; seen = seen->earlier) {
      if (seen->where == where && seen->doubt == doubt) return;
    }
    const auto [name, given] = places::describe(where);
    const call_site site = places::users_line(given);
    bool is_new = true;
    for (const entry* seen = latest_; seen != nullptr; seen = seen->earlier) {
      if (seen->doubt == doubt && same_place(seen->site, site)) is_new = false;
    }
    latest_ = new entry{where, site, doubt, latest_};
    if (is_new) std::fprintf(stderr, "%s:%d: advice: %s %s\n", site.file, site.line, name, doubt);
  }

 private:
  struct entry {
    place where;
    call_site site;
    const char* doubt;
    const entry* earlier;
  };

  static inline std::mutex mutex_;
  static inline const entry* latest_ = nullptr;
};

}  // namespace wavemma::detail::model
