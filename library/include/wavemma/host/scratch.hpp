// Device memory for the length of one call's kernels.
//
// The runtime's own pool gives its memory back at every wait, and fails on some Radeon systems. So
// blocks come from hipMalloc and are kept. An event orders one use after another, and a captured
// graph keeps its blocks for as long as it lives.
#pragma once

#include <wavemma/host/call.hpp>
#include <wavemma/target/host_runtime.hpp>

#include <atomic>
#include <list>
#include <mutex>

namespace wavemma {
namespace detail {

class scratch_pool {
 public:
  struct block {
    int device = 0;
    void* data = nullptr;
    size_t bytes = 0;
    /// What hipDeviceReset has freed has another, or none.
    wide_uint allocation = 0;
    hipEvent_t last_use = nullptr;
    hipStream_t stream = nullptr;
    /// Whether a call is queueing work on it.
    bool taken = false;
    std::atomic<bool> in_graph{false};
    wide_uint capture = 0;
  };

  /// Never destroyed: the runtime may be gone by then, and graphs may outlive it.
  static scratch_pool& shared() {
    static auto* const pool = new scratch_pool;  // NOLINT(cppcoreguidelines-owning-memory)
    return *pool;
  }

  /// A block for work that is queued next on `stream`, or null.
  block* take(int device, size_t bytes, hipStream_t stream) {
    const quiet_calls quiet;
    const stream_capture capture(stream);
    if (!capture.is_usable()) return nullptr;
    const std::lock_guard<std::mutex> lock(mutex_);
    block* found = reuse(device, bytes, stream, capture);
    // Freeing waits for the device, which a capture forbids.
    if (found == nullptr && !capture.is_active()) free_blocks(device, false);
    if (found == nullptr) {
      found = allocate(device, bytes);
      if (found == nullptr) return nullptr;
      // `join` copes with any contents, but a sanitizer would report its reading them.
      if (!capture.is_active())
        static_cast<void>(hipMemsetAsync(found->data, 0, found->bytes, stream));
    }
    if (capture.is_active() && !found->in_graph) {
      const auto end = [](void* own) { static_cast<block*>(own)->in_graph = false; };
      if (!capture.on_end(found, end)) return nullptr;
      found->in_graph = true;
      found->capture = capture.id();
    }
    found->stream = stream;
    found->taken = true;
    return found;
  }

  /// Call once that work is queued.
  void give_back(block& used) {
    // If this fails the block stays taken, since nothing would order its next use.
    if (!used.in_graph && hipEventRecord(used.last_use, used.stream) != hipSuccess) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    used.taken = false;
  }

  void release(int device) {
    const quiet_calls quiet;
    const std::lock_guard<std::mutex> lock(mutex_);
    free_blocks(device, true);
  }

 private:
  static bool is_idle(const block& each) { return hipEventQuery(each.last_use) == hipSuccess; }
  static bool is_gone(const block& each) { return allocation_id(each.data) != each.allocation; }

  /// The stream's own block if it has one, and otherwise one that no work is waiting for.
  block* reuse(int device, size_t bytes, hipStream_t stream, const stream_capture& capture) {
    for (const bool own : {true, false}) {
      for (block& each : blocks_) {
        if (each.device != device || each.bytes < bytes || each.taken) continue;
        if (each.in_graph) {
          if (capture.is_active() && each.capture == capture.id() && each.stream == stream)
            return &each;
        } else if (own) {
          // The handle may by now name another stream, or another thread's.
          if (!capture.is_active() && each.stream == stream && !is_gone(each) &&
              hipStreamWaitEvent(stream, each.last_use, 0) == hipSuccess) {
            return &each;
          }
        } else if ((!capture.is_active() || each.bytes <= 4 * rounded(bytes)) && !is_gone(each) &&
                   is_idle(each)) {
          return &each;
        }
      }
    }
    return nullptr;
  }

  /// With room to grow, so that rising sizes allocate rarely.
  static size_t rounded(size_t bytes) {
    size_t unit = size_t{4} << 20;
    while (4 * unit < bytes) unit *= 2;
    return (bytes + unit - 1) / unit * unit;
  }

  block* allocate(int device, size_t bytes) {
    void* data = nullptr;
    hipEvent_t event = nullptr;
    if (hipMalloc(&data, rounded(bytes)) != hipSuccess) return nullptr;
    if (hipEventCreateWithFlags(&event, hipEventDisableTiming) != hipSuccess) {
      static_cast<void>(hipFree(data));
      return nullptr;
    }
    block& fresh = blocks_.emplace_back();
    fresh.device = device;
    fresh.data = data;
    fresh.bytes = rounded(bytes);
    fresh.allocation = allocation_id(data);
    fresh.last_use = event;
    return &fresh;
  }

  void free_blocks(int device, bool waits) {
    blocks_.remove_if([&](const block& each) {
      if (each.device != device || each.taken || each.in_graph) return false;
      if (is_gone(each)) return true;
      if (waits ? hipEventSynchronize(each.last_use) != hipSuccess : !is_idle(each)) return false;
      static_cast<void>(hipEventDestroy(each.last_use));
      static_cast<void>(hipFree(each.data));
      return true;
    });
  }

  std::mutex mutex_;
  std::list<block> blocks_;
};

/// The caller's workspace if that is large enough, or else a block of the pool.
class scratch {
 public:
  static constexpr size_t alignment = 256;

  /// Whether the caller only asks how much it would need. If so, this tells it.
  static bool is_query(const call_options& options, size_t bytes) {
    size_t* const needed = options.workspace_needed;
    if (needed != nullptr && bytes != 0) *needed = greater(*needed, bytes + alignment);
    return needed != nullptr;
  }

  scratch(const call_options& options, size_t bytes, int device) {
    const auto [stream, workspace, workspace_bytes, needed] = options;
    const size_t skipped =
        (alignment - (reinterpret_cast<size_t>(workspace) % alignment)) % alignment;
    if (bytes == 0) return;
    if (workspace != nullptr && workspace_bytes >= skipped && workspace_bytes - skipped >= bytes) {
      data_ = static_cast<char*>(workspace) + skipped;
    } else {
      block_ = scratch_pool::shared().take(device, bytes, stream);
      if (block_ != nullptr) data_ = static_cast<char*>(block_->data);
    }
  }
  scratch(const scratch&) = delete;
  scratch(scratch&&) = delete;
  scratch& operator=(const scratch&) = delete;
  scratch& operator=(scratch&&) = delete;
  ~scratch() {
    if (block_ != nullptr) scratch_pool::shared().give_back(*block_);
  }

  /// Null if no memory could be had.
  [[nodiscard]] char* data() const { return data_; }

 private:
  char* data_ = nullptr;
  scratch_pool::block* block_ = nullptr;
};

}  // namespace detail

/// Waits for the calls that use the library's own scratch memory on the current device, and frees
/// it. What a graph uses stays until that graph is destroyed.
inline hipError_t release_scratch_memory() {
  int device = 0;
  const hipError_t error = hipGetDevice(&device);
  if (error == hipSuccess) detail::scratch_pool::shared().release(device);
  return error;
}

}  // namespace wavemma
