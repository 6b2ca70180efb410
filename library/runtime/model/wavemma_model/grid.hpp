// Runs a grid: OpenMP threads take workgroups in order, reusing one set of lanes each, so memory
// does not grow with the grid.
#pragma once

#include <wavemma_model/crashes.hpp>
#include <wavemma_model/hooks.hpp>

#include <omp.h>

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
  /// An argument that points to the host's memory, if there is one.
  const void* host_argument = nullptr;
};

enum class outcome : std::uint8_t { done, refused, failed };

inline bool fits(index3 size, index3 limit) {
  return size.x != 0 && size.y != 0 && size.z != 0 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

/// Whether the modelled GPU would take this launch. If not, says why.
[[gnu::cold]] inline bool within_limits(const grid_request& request) {
  const auto [grid, block, bytes, limit, site, members, total_limit, host_argument] = request;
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

/// Runs the grid. If the kernel's attributes do not suit the request, runs nothing and gives them.
inline bool run_workgroups(const grid_request& request, kernel_call kernel,
                           kernel_attributes& unsuited) {
  const index3 grid = request.grid;
  const std::size_t threads = std::size_t{request.block.x} * request.block.y * request.block.z;
  const std::uint64_t blocks = std::uint64_t{grid.x} * grid.y * grid.z;
  const int members = std::max(static_cast<int>(request.cluster), 1);
  // Each stack takes two of the 65530 mappings that Linux allows a process.
  constexpr std::size_t most_stacks = 16384;
  const auto teams = std::min<std::uint64_t>(
      blocks / members,
      std::min<std::uint64_t>(most_stacks / threads / members, omp_get_max_threads()));
  const std::size_t workers = teams * members;

  static std::mutex one_launch_at_a_time;
  static std::array<lane*, most_stacks> lanes{};  // Made on first use, and kept.
  const std::lock_guard lock(one_launch_at_a_time);
  for (std::size_t i = 0; i < workers * threads; ++i) {
    if (lanes[i] == nullptr) lanes[i] = new lane;
  }
  std::vector<cluster> clusters(teams);
  for (cluster& each : clusters) each.resize(members);

  plain_access::watch_for(request.host_argument);
  std::atomic<std::uint64_t> next{0};
  std::atomic<bool> failed{false};
#pragma omp parallel num_threads(static_cast<int>(workers))
  if (const int worker = omp_get_thread_num(); worker / members < omp_get_num_threads() / members) {
    crash_handler::install_on_this_thread(request.site);
    gridDim = grid;
    blockDim = request.block;
    cluster& peers = clusters[worker / members];
    const int rank = worker % members;
    workgroup group(&lanes[static_cast<std::size_t>(worker) * threads], request.block, kernel,
                    peers, rank, worker);
    const auto take = [&] { return failed ? blocks : next.fetch_add(members); };
    peers.enter(rank);
    for (std::uint64_t i = 0; (i = peers.begin(rank, take) + rank) < blocks; peers.end(rank)) {
      blockIdx = {static_cast<unsigned>(i % grid.x), static_cast<unsigned>(i / grid.x % grid.y),
                  static_cast<unsigned>(i / grid.x / grid.y)};
      group.memory().begin_workgroup(request.shared_bytes, request.total_limit);
      if (!group.run(i, failed) && !failed.exchange(true)) unsuited = group.attributes();
    }
    peers.leave(rank);
  }
  device_memory::pages_in_use.forget_accesses();
  flags::end_launch();
  if (next == 0) {
    fault_log::report({request.site, "OpenMP gave fewer threads than a cluster has workgroups",
                       "Raise OMP_THREAD_LIMIT, and launch from outside any parallel region."},
                      "a launch");
    return false;
  }
  // Abandoned frames leave AddressSanitizer's marks on their stacks.
  for (std::size_t i = 0; failed && i < workers * threads; ++i) {
    set_forbidden(lanes[i]->stack.bottom(), fiber_stack::size(), false);
  }
  return !failed;
}

/// Calls `kernel` once for each thread of the grid, and returns when all have ended.
[[gnu::noinline]] inline outcome run_grid(grid_request request, kernel_call kernel) {
  kernel_attributes unsuited;
  while (within_limits(request)) {
    unsuited = {};
    if (run_workgroups(request, kernel, unsuited)) return outcome::done;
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
