// Runs a grid: OpenMP threads take workgroups in order, reusing one set of lanes each, so memory
// does not grow with the grid. More threads start only if those all wait for a later workgroup.
#pragma once

#include <wavemma_model/crashes.hpp>
#include <wavemma_model/hooks.hpp>

#include <omp.h>
#include <pthread.h>

#include <atomic>

namespace wavemma::detail::model {

inline constexpr index3 max_block{max_block_threads, max_block_threads,
                                  this_target().is_nvidia() ? 64 : max_block_threads};
inline constexpr index3 max_grid{0x7FFFFFFF, this_target().is_nvidia() ? 65535 : 0x7FFFFFFF,
                                 this_target().is_nvidia() ? 65535 : 0x7FFFFFFF};

struct grid_request {
  index3 grid;
  index3 block;
  std::size_t shared_bytes = 0;
  /// The most dynamic shared memory that this kernel may have.
  std::size_t shared_limit = shared_memory::capacity;
  call_site site;
  /// Neighbours along x that form a cluster. With 0 the kernel decides.
  unsigned cluster = 0;
  /// The most static and dynamic shared memory together.
  std::size_t total_limit = shared_memory::capacity;
  host_pointers host_arguments{};
  queue stream{};
};

enum class outcome : std::uint8_t { done, refused, failed };

inline bool fits(index3 size, index3 limit) {
  return size.x != 0 && size.y != 0 && size.z != 0 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

/// Whether the modelled GPU would take this launch. If not, says why.
[[gnu::cold]] inline bool within_limits(const grid_request& request) {
  const auto [grid, block, bytes, limit, site, members, total_limit, host_arguments, stream] =
      request;
  const auto refuse = [&](const fault& found) {
    if (settings().checks) fault_log::report(found, "a launch");
    return false;
  };
  if (!fits(block, max_block) || block.x * block.y * block.z > max_block_threads) {
    return refuse(
        {site,
         text("a block of %u x %u x %u threads; the GPU takes 1 to %u, at most %u along z", block.x,
              block.y, block.z, max_block_threads, max_block.z),
         "Change the block's size."});
  }
  if (!fits(grid, max_grid)) {
    return refuse({site,
                   text("a grid of %u x %u x %u blocks; the GPU takes 1 x 1 x 1 to %u x %u x %u",
                        grid.x, grid.y, grid.z, max_grid.x, max_grid.y, max_grid.z),
                   "Skip an empty launch, and fold a long axis into x."});
  }
  if (members > 1 && (!this_target().is(family::sm_90) || members > cluster::most_members ||
                      grid.x % members != 0)) {
    return refuse({site,
                   text("clusters of %u workgroups, in a grid of %u along x", members, grid.x),
                   "Clusters need sm_90, at most 8 workgroups, and a grid that they divide."});
  }
  const std::size_t most = std::min(limit, shared_memory::capacity);
  return bytes <= most ||
         refuse(
             {site,
              text("%zu bytes of dynamic shared memory; this kernel may have %zu", bytes, most),
              bytes > shared_memory::capacity
                  ? "Use smaller tiles or fewer stages."
                  : "Raise hipFuncAttributeMaxDynamicSharedMemorySize with hipFuncSetAttribute."});
}

/// One launch's workers. Each is a thread, and a team of them runs one cluster at a time.
class grid_run {
 public:
  grid_run(const grid_request& request, kernel_call kernel)
      : request_(&request),
        kernel_(kernel),
        threads_(std::size_t{request.block.x} * request.block.y * request.block.z),
        blocks_(std::uint64_t{request.grid.x} * request.grid.y * request.grid.z),
        members_(std::max(static_cast<int>(request.cluster), 1)) {}

  /// If the kernel's attributes do not suit the request, runs nothing and gives them.
  bool run(kernel_attributes& unsuited) {
    static std::mutex one_launch_at_a_time;
    const std::lock_guard lock(one_launch_at_a_time);
    running_ = this;
    const int teams = add_teams(std::min<std::uint64_t>(blocks_ / members_, omp_get_max_threads()));
    const int workers = teams * members_;
    plain_access::watch_for(request_->host_arguments);
    polls::begin_launch(workers, [] { return running_->start_more(); });
#pragma omp parallel num_threads(workers)
    if (const int id = omp_get_thread_num(); id / members_ < omp_get_num_threads() / members_) {
      work(id);
    }
    // Each is counted before the thread that started it ends.
    for (int i = 0; i < added_count_; ++i) pthread_join(added_[i], nullptr);
    end_accesses();
    for (int i = 0; i < teams_; ++i) delete clusters_[i];
    unsuited = unsuited_;
    if (next_ == 0) {
      fault_log::report({request_->site, "OpenMP gave fewer threads than a cluster has workgroups",
                         "Raise OMP_THREAD_LIMIT, and launch from outside any parallel region."},
                        "a launch");
      return false;
    }
    // Abandoned frames leave AddressSanitizer's marks on their stacks.
    for (std::size_t i = 0; failed_ && i < threads_ * teams_ * members_; ++i) {
      set_forbidden(lanes_[i]->stack.bottom(), fiber_stack::size(), false);
    }
    return !failed_;
  }

 private:
  /// Each stack takes two of the 65530 mappings that Linux allows a process.
  static constexpr std::size_t most_stacks = 16384;

  void end_accesses() const {
    const own_accesses own;
    const queues::work launch(request_->stream);
    const auto note = [&](shadow_page& page) { launch.note_cells(page); };
    if (!failed_) {
      device_memory::host_pages_in_use.for_each(note);
      if (queues::are_several()) device_memory::pages_in_use.for_each(note);
    }
    device_memory::host_pages_in_use.forget_accesses();
    device_memory::pages_in_use.forget_accesses();
    // Others may wait for its flags, and not for its end.
    if (flags::end_launch() && queues::are_several()) queues::host_waits_for(launch.done());
  }

  /// Makes lanes for up to `wanted` more teams, and gives the number of teams.
  int add_teams(std::uint64_t wanted) {
    const std::size_t most = std::min<std::size_t>(most_stacks / threads_, most_workers) / members_;
    for (; wanted != 0 && static_cast<std::size_t>(teams_) < most; --wanted, ++teams_) {
      clusters_[teams_] = new cluster;
      clusters_[teams_]->resize(members_);
    }
    for (std::size_t i = 0; i < threads_ * teams_ * members_; ++i) {
      if (lanes_[i] == nullptr) lanes_[i] = new lane;
    }
    return teams_;
  }

  /// Doubles the workers, if there is work for them.
  [[gnu::cold]] int start_more() {
    const std::lock_guard lock(mutex_);
    const int first = teams_ * members_;
    const std::uint64_t left = (blocks_ - std::min<std::uint64_t>(next_, blocks_)) / members_;
    const int end = add_teams(std::min<std::uint64_t>(left, teams_)) * members_;
    if (added_count_ == 0) next_worker_ = first;
    const auto enter = [](void* /*unused*/) -> void* {
      running_->work(running_->next_worker_++);
      return nullptr;
    };
    for (int id = first; id < end; ++id, ++added_count_) {
      if (pthread_create(&added_[added_count_], nullptr, enter, nullptr) != 0)
        throw std::bad_alloc();
    }
    return end;
  }

  void work(int worker) {
    const index3 grid = request_->grid;
    const crash_handler handler(request_->site);
    gridDim = grid;
    blockDim = request_->block;
    cluster& peers = *clusters_[worker / members_];
    const int rank = worker % members_;
    workgroup group(&lanes_[worker * threads_], request_->block, kernel_, peers, rank, worker);
    const auto take = [&] { return failed_ ? blocks_ : next_.fetch_add(members_); };
    replay::of_this_thread().begin_launch();
    peers.enter(rank);
    for (std::uint64_t i = 0; (i = peers.begin(rank, take) + rank) < blocks_; peers.end(rank)) {
      blockIdx = {static_cast<unsigned>(i % grid.x), static_cast<unsigned>(i / grid.x % grid.y),
                  static_cast<unsigned>(i / grid.x / grid.y)};
      const bool passed = replay::of_this_thread().judge(group, [&](char fill) {
        group.memory().begin_workgroup(request_->shared_bytes, request_->total_limit, fill);
        polls::begin_run();
        return group.run(i, failed_);
      });
      if (!passed && !failed_.exchange(true)) unsuited_ = group.attributes();
    }
    peers.leave(rank);
  }

  static inline grid_run* running_ = nullptr;
  static inline std::array<lane*, most_stacks> lanes_{};  // Made on first use, and kept.
  const grid_request* request_;
  kernel_call kernel_;
  std::size_t threads_;
  std::uint64_t blocks_;
  int members_;
  int teams_ = 0;
  std::array<cluster*, most_workers> clusters_{};
  std::atomic<std::uint64_t> next_{0};
  std::atomic<bool> failed_{false};
  kernel_attributes unsuited_;
  std::mutex mutex_;
  std::array<pthread_t, most_workers> added_{};
  std::atomic<int> added_count_{0};
  std::atomic<int> next_worker_{0};
};

/// Calls `kernel` once for each thread of the grid, and returns when all have ended.
[[gnu::noinline]] inline outcome run_grid(grid_request request, kernel_call kernel) {
  kernel_attributes unsuited;
  while (within_limits(request)) {
    unsuited = {};
    if (grid_run(request, kernel).run(unsuited)) return outcome::done;
    if (unsuited.cluster == 0 && unsuited.most_threads == 0) return outcome::failed;
    if (unsuited.cluster == 0 || request.cluster != 0) break;
    request.cluster = std::exchange(unsuited.cluster, 0);
  }
  const unsigned threads = request.block.x * request.block.y * request.block.z;
  if (unsuited.most_threads != 0 && settings().checks) {
    fault_log::report({request.site,
                       text("a block of %u threads, for a kernel with __launch_bounds__(%u)",
                            threads, unsuited.most_threads),
                       "Launch fewer threads, or raise the bound."},
                      "a launch");
  } else if (unsuited.cluster != 0 && settings().checks) {
    fault_log::report({request.site,
                       text("clusters of %u workgroups, for a kernel with __cluster_dims__(%u)",
                            request.cluster, unsuited.cluster),
                       "Give the size in one place only."},
                      "a launch");
  }
  return outcome::refused;
}

}  // namespace wavemma::detail::model
