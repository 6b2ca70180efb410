// Turns a lane's segmentation fault into a message, and passes any other on.
#pragma once

#include <wavemma_model/places.hpp>
#include <wavemma_model/workgroup.hpp>

#include <ucontext.h>
#include <unistd.h>

#include <csignal>

namespace wavemma::detail::model {

class crash_handler {
 public:
  static void install_on_this_thread(call_site launch) {
    launch_ = launch;
    static const bool installed = [] {
      struct sigaction action{};
      action.sa_sigaction = handle;
      action.sa_flags = SA_SIGINFO | SA_ONSTACK;
      return sigaction(SIGSEGV, &action, &previous) == 0;
    }();
    stack_t existing{};
    if (installed && sigaltstack(nullptr, &existing) == 0 &&
        (existing.ss_flags & SS_DISABLE) != 0) {
      static thread_local const fiber_stack room;
      const stack_t own{room.bottom(), 0, fiber_stack::size()};
      sigaltstack(&own, nullptr);
    }
  }

 private:
  template <class Register>
  static call_site line_at(Register code) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds an address.
    return places::describe(places::of_code(reinterpret_cast<const char*>(code) + 1)).site;
  }

  static call_site site_of([[maybe_unused]] const ucontext_t& context) {
    if (const lane& self = workgroup::current->running_lane(); self.call_name != nullptr) {
      return self.call_place;
    }
#if defined(__x86_64__)
    return line_at(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
    return line_at(context.uc_mcontext.pc);
#else
    return launch_;
#endif
  }

  /// The process ends here, so it matters little that these calls are not safe in a handler.
  static void handle(int /*signal*/, siginfo_t* info, void* context) {
    workgroup* const group = workgroup::current;
    if (group == nullptr || !group->in_lane()) {
      sigaction(SIGSEGV, &previous, nullptr);
      return;
    }
    own_accesses::active = true;
    const call_site site = site_of(*static_cast<const ucontext_t*>(context));
    fault found{site, text("an access through %p, which is in no allocation", info->si_addr),
                "Check the pointer and the index."};
    if (group->running_lane().stack.guards(info->si_addr)) {
      found = {
          launch_,
          text("a lane of this launch overflowed its stack of %zu KiB", fiber_stack::size() / 1024),
          "Use smaller local arrays or less recursion, or raise WAVEMMA_MODEL_STACK_KIB."};
    } else if (info->si_code == SI_KERNEL) {
      found = {site, "an access through a wild pointer, or one that is not aligned to its 16 bytes",
               "Check the pointer, and align it to the type that it is cast to."};
    }
    group->report(found, group->running_lane().id);
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }

  static inline struct sigaction previous{};
  static inline thread_local call_site launch_;
};

}  // namespace wavemma::detail::model
