// wavemma-cxx has the compiler call the model before every access to memory; see hooks.hpp. These
// keep the calls out of the model's own hot paths.
#pragma once

// g++ inlines nothing into an unwatched function but what is unwatched too, or always inlined. So
// such a function uses plain pointers and arrays.
#if !defined(WAVEMMA_MODEL_HOOKS)
#define WAVEMMA_UNWATCHED
#elif defined(__clang__)
#define WAVEMMA_UNWATCHED __attribute__((disable_sanitizer_instrumentation))
#else
#define WAVEMMA_UNWATCHED __attribute__((no_sanitize("thread")))
#endif

namespace wavemma::detail::model {

/// Set if the compiler reports plain accesses. Otherwise the model cannot know what is unwritten.
inline bool sees_plain_accesses = false;

/// While this lives, the thread's accesses are the model's and not the kernel's. A lane must not
/// suspend meanwhile.
class own_accesses {
 public:
  static inline thread_local bool active = false;

  // The compiler adds its calls late, and would by then have moved or dropped these stores.
  [[gnu::always_inline]] own_accesses() {
    active = true;
    asm volatile("" ::: "memory");
  }
  [[gnu::always_inline]] ~own_accesses() {
    asm volatile("" ::: "memory");
    active = outer_;
  }
  own_accesses(const own_accesses&) = delete;
  own_accesses(own_accesses&&) = delete;
  own_accesses& operator=(const own_accesses&) = delete;
  own_accesses& operator=(own_accesses&&) = delete;

 private:
  bool outer_ = active;
};

}  // namespace wavemma::detail::model
