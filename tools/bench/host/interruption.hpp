// Last words before Ctrl-C, or another request to stop, ends the program.
#pragma once

#include <csignal>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace wavemma::bench {

/// While this lives, SIGINT, SIGTERM and SIGHUP call `last_words` and then take their course. The
/// call is made on another thread, so it does not wait for a long kernel or one that hangs.
class on_interruption {
 public:
  explicit on_interruption(std::function<void()> last_words);
  on_interruption(const on_interruption&) = delete;
  on_interruption(on_interruption&&) = delete;
  on_interruption& operator=(const on_interruption&) = delete;
  on_interruption& operator=(on_interruption&&) = delete;
  ~on_interruption();

 private:
  std::vector<std::pair<int, struct sigaction>> replaced_;
  std::thread listener_;
};

}  // namespace wavemma::bench
