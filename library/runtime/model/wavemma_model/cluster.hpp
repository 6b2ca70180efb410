// Workgroups that can reach each other's shared memory. That memory is thread_local, so each member
// has a thread; but only the one whose turn it is runs, so that they need no other lock.
#pragma once

#include <wavemma_model/ordering.hpp>
#include <wavemma_model/shared_memory.hpp>

#include <semaphore.h>

namespace wavemma::detail::model {

class copy_engine;

class cluster {
 public:
  static constexpr int most_members = 8;

  /// What the others need to know of a member.
  struct member {
    shared_memory* memory = nullptr;
    copy_engine* engine = nullptr;  // Null until it sets up a barrier.
    bool running = false;
    bool at_barrier = false;
  };

  cluster() {
    for (sem_t& turn : turns_) sem_init(&turn, 0, 0);
    sem_post(turns_.data());
  }

  void resize(int size) { size_ = size; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] member& operator[](int rank) { return members_[rank]; }
  /// How many cluster barriers have been passed.
  [[nodiscard]] std::uint64_t barriers() const { return barriers_; }

  /// A member's thread calls these first and last.
  void enter(int rank) {
    while (sem_wait(&turns_[rank]) != 0) {
    }
  }
  void leave(int rank) { sem_post(&turns_[(rank + 1) % size_]); }

  void pass_turn(int rank) {
    if (size_ == 1) return;
    leave(rank);
    enter(rank);
  }

  /// Every member calls this before each workgroup, and gets what the first's `take` gave.
  template <class Take>
  std::uint64_t begin(int rank, Take take) {
    if (rank == 0) {
      job_ = take();
      joined_ = {};
    }
    members_[rank] = {&shared_memory::of_this_thread(), nullptr, true, false};
    idle_turns_ = 0;
    pass_turn(rank);
    return job_;
  }

  /// Returns once every member has ended its workgroup, the first member first.
  void end(int rank) {
    members_[rank].running = false;
    note_progress();
    const std::uint64_t round = rounds_;
    while (round == rounds_) {
      if (rank == 0 && all([](const member& each) { return !each.running; })) ++rounds_;
      pass_turn(rank);
    }
  }

  /// Returns once every member that still runs has called it, and joins their histories.
  void synchronize(int rank, history& seen) {
    history& all_seen = joined_[barriers_ % 2];
    all_seen.join(seen);
    members_[rank].at_barrier = true;
    while (members_[rank].at_barrier) {
      if (all([](const member& each) { return each.at_barrier || !each.running; })) {
        for (member& each : members_) each.at_barrier = false;
        ++barriers_;
        note_progress();
      } else {
        pass_turn(rank);
      }
    }
    seen.join(all_seen);
  }

  void note_progress() { idle_turns_ = 0; }
  /// Called once a turn. True if every member has had its turn, and could only wait.
  bool is_stuck() { return ++idle_turns_ > 2 * size_; }

 private:
  template <class Test>
  [[nodiscard]] bool all(Test test) const {
    return std::all_of(members_.begin(), members_.begin() + size_, test);
  }

  std::array<member, most_members> members_{};
  std::array<sem_t, most_members> turns_{};
  std::array<history, 2> joined_;  // A member may reach the next barrier before all have left this.
  int size_ = 1;
  int idle_turns_ = 0;
  std::uint64_t job_ = 0;
  std::uint64_t rounds_ = 0;
  std::uint64_t barriers_ = 0;
};

}  // namespace wavemma::detail::model
