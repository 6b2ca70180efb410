#include "interruption.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>

namespace wavemma::bench {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a handler can reach no others.
sem_t wake;
std::atomic<int> received;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void note(int number) {
  // The alarm ends the program even if its last words go to a pipe that nobody reads.
  if (received.exchange(number) == 0) alarm(10);
  sem_post(&wake);
}

}  // namespace

on_interruption::on_interruption(std::function<void()> last_words) {
  sem_init(&wake, 0, 0);
  listener_ = std::thread([last_words = std::move(last_words)] {
    while (sem_wait(&wake) != 0) continue;
    if (received == 0) return;
    last_words();
    static_cast<void>(std::signal(received, SIG_DFL));
    static_cast<void>(std::raise(received));
  });
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    replaced_.emplace_back(number, action);
    // A closed pipe then fails the write, which the program can report.
    action.sa_handler = number == SIGPIPE ? SIG_IGN : note;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

on_interruption::~on_interruption() {
  sem_post(&wake);
  listener_.join();
  for (const auto& [number, action] : replaced_) sigaction(number, &action, nullptr);
  sem_destroy(&wake);
}

}  // namespace wavemma::bench
