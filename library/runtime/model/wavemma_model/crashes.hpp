// Turns a lane's crash, or a loop that the model cannot see, into a message. The host's crashes are
// passed on.
#pragma once

#include <wavemma_model/places.hpp>
#include <wavemma_model/workgroup.hpp>

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>

namespace wavemma::detail::model {

class crash_handler {
 public:
  /// Watches this thread for as long as it lives.
  explicit crash_handler(call_site launch) {
    launch_ = launch;
    static const bool installed = install(SIGSEGV, handle, &previous_segv) &&
                                  install(SIGFPE, handle, &previous_fpe) &&
                                  install(timer_signal(), check_activity, nullptr);
    stack_t existing{};
    if (installed && sigaltstack(nullptr, &existing) == 0 &&
        (existing.ss_flags & SS_DISABLE) != 0) {
      static thread_local const fiber_stack room;
      const stack_t own{room.bottom(), 0, fiber_stack::size()};
      sigaltstack(&own, nullptr);
    }
    if (installed && sees_plain_accesses && settings().checks) start_timer();
  }
  crash_handler(const crash_handler&) = delete;
  crash_handler(crash_handler&&) = delete;
  crash_handler& operator=(const crash_handler&) = delete;
  crash_handler& operator=(crash_handler&&) = delete;
  ~crash_handler() {
    if (timer_ >= 0) syscall(SYS_timer_delete, timer_);
  }

 private:
  /// gdb passes this one on without stopping, and programs hardly use it.
  static constexpr int timer_signal() { return SIGVTALRM; }

  static bool install(int signal, void (*handler)(int, siginfo_t*, void*),
                      struct sigaction* previous) {
    struct sigaction action{};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    return sigaction(signal, &action, previous) == 0;
  }

  /// Four times a second of the thread's own time. Before glibc 2.34, timer_create needs -lrt.
  void start_timer() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = timer_signal();
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): glibc gives it no other name.
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0) return;
    const itimerspec period{{0, 250'000'000}, {0, 250'000'000}};
    syscall(SYS_timer_settime, timer_, 0, &period, nullptr);
  }

  /// The optimiser reads a flag that is not volatile once, and then leaves a loop with no hook.
  WAVEMMA_UNWATCHED static void check_activity(int /*signal*/, siginfo_t* /*info*/, void* context) {
    static thread_local std::uint64_t seen = 0;
    static thread_local long idle_ms = 0;
    const workgroup* const group = workgroup::current;
    const bool is_idle = group != nullptr && group->in_lane() && seen == lane_scheduler::activity;
    seen = lane_scheduler::activity;
    idle_ms = is_idle ? idle_ms + 250 : 0;
    if (idle_ms < 500 || own_accesses::active || idle_ms < settings().wait_ms) return;
    own_accesses::active = true;
    end_with(
        {places::users_line(site_of(*static_cast<const ucontext_t*>(context))),
         text("a loop has run for %ld ms without using memory or meeting another lane", idle_ms),
         "Make a flag that it waits for volatile or atomic, or else raise "
         "WAVEMMA_MODEL_WAIT_MS."});
  }

  [[noreturn]] static void end_with(const fault& found) {
    workgroup::current->report(found, workgroup::current->running_lane().id);
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }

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
  static void handle(int signal, siginfo_t* info, void* context) {
    workgroup* const group = workgroup::current;
    if (group == nullptr || !group->in_lane()) {
      sigaction(signal, signal == SIGSEGV ? &previous_segv : &previous_fpe, nullptr);
      return;
    }
    own_accesses::active = true;
    const call_site site = site_of(*static_cast<const ucontext_t*>(context));
    fault found{site, text("an access through %p, which is in no allocation", info->si_addr),
                "Check the pointer and the index. An overrun of a local array can do this too: "
                "-fsanitize=address finds those."};
    if (signal == SIGFPE) {
      found = {site, "an integer is divided by zero, or the least one by -1",
               "A GPU goes on with an undefined value: test the divisor first."};
    } else if (group->running_lane().stack.guards(info->si_addr)) {
      found = {
          launch_,
          text("a lane of this launch overflowed its stack of %zu KiB", fiber_stack::size() / 1024),
          "Use smaller local arrays or less recursion, or raise WAVEMMA_MODEL_STACK_KIB."};
    } else if (info->si_code == SI_KERNEL) {
      found = {site, "an access through a wild pointer, or one that is not aligned to its 16 bytes",
               "Check the pointer, and align it to the type that it is cast to."};
    }
    end_with(found);
  }

  int timer_ = -1;
  static inline struct sigaction previous_segv{};
  static inline struct sigaction previous_fpe{};
  static inline thread_local call_site launch_;
};

}  // namespace wavemma::detail::model
