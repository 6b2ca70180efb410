// A kernel as the model sees it: something to call, and what it declares about its launch.
#pragma once

namespace wavemma::detail::model {

/// A kernel with its arguments, by reference.
class kernel_call {
 public:
  template <class Function>
  kernel_call(const Function& function) : function_(&function), call_(call<Function>) {}

  void operator()() const { call_(function_); }

 private:
  template <class Function>
  static void call(const void* function) {
    (*static_cast<const Function*>(function))();
  }

  const void* function_;
  void (*call_)(const void*);
};

/// What a kernel's first statements declare. Zero stands for nothing.
struct kernel_attributes {
  unsigned cluster = 0;
  unsigned most_threads = 0;
};

}  // namespace wavemma::detail::model
