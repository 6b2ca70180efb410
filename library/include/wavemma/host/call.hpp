// What every operator's call has: a stream, a workspace, and the words in which it may be refused.
#pragma once

#include <wavemma/support/attributes.hpp>  // It notes whether HIP's headers came before ours.

#include <hip/hip_runtime.h>

#include <wavemma/support/utility.hpp>

#include <array>
#include <cstdio>

namespace wavemma {

/// The part of its options that every operator has.
struct call_options {
  hipStream_t stream = nullptr;  ///< Where the work is queued.
  /// Device memory for the call's own use, or null. A call that needs more than this has uses the
  /// library's own.
  void* workspace = nullptr;
  /// The size of `workspace`.
  size_t workspace_bytes = 0;
  /// If not null, the call queues nothing, and only writes here the workspace that it would need.
  size_t* workspace_needed = nullptr;
};

namespace detail {

inline std::array<char, 200>& refusal_text() {
  thread_local std::array<char, 200> text{};
  return text;
}

/// Keeps the first cause that a call is given.
class verdict {
 public:
  explicit verdict(const call_options& options) {
    refusal_text()[0] = '\0';
    if (options.workspace_needed != nullptr) *options.workspace_needed = 0;
  }

  bool require(bool holds, const char* subject, const char* fault) {
    if (!holds && passed_) {
      static_cast<void>(
          std::snprintf(refusal_text().data(), refusal_text().size(), "%s %s", subject, fault));
      passed_ = false;
    }
    return passed_;
  }

  template <class T>
  bool require_array(const char* name, const T* data) {
    require(data != nullptr, name, "is null.");
    return require(reinterpret_cast<size_t>(data) % alignof(T) == 0, name,
                   "is not aligned to the size of an element.");
  }

  [[nodiscard]] bool passed() const { return passed_; }

 private:
  bool passed_ = true;
};

}  // namespace detail

/// Why this thread's latest call of an operator was refused, as a sentence; empty if it was not.
inline const char* last_refusal() { return detail::refusal_text().data(); }

}  // namespace wavemma
