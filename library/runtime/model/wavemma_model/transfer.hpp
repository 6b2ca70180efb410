// A copy or fill that the host asks for, and what the checks must know of it.
#pragma once

#include <wavemma_model/device_memory.hpp>
#include <wavemma_model/queues.hpp>
#include <wavemma_model/remarks.hpp>

namespace wavemma::detail::model {

class transfer {
 public:
  explicit transfer(queue q) : work_(q) {}

  [[gnu::noinline]] void copy(void* to, const void* from, std::size_t bytes) const {
    const own_accesses own;
    const place where = places::of_call("a copy", {"", 0});
    note(from, bytes, use::read, where);
    note(to, bytes, use::write, where, static_cast<const char*>(from), 1);
    std::memmove(to, from, bytes);
  }

  [[gnu::noinline]] void fill(void* to, int value, std::size_t bytes) const {
    const own_accesses own;
    const auto byte = static_cast<char>(value);
    note(to, bytes, use::write, places::of_call("a fill", {"", 0}), &byte, 0);
    std::memset(to, value, bytes);
  }

 private:
  /// A write's new bytes are at `values`, `step` apart.
  void note(const void* first, std::size_t bytes, use kind, place where,
            const char* values = nullptr, std::size_t step = 0) const {
    if (!settings().checks) return;
    const allocation* const block = device_memory::block_near(first);
    // With the host's ordinary memory, a copy may wait for its stream.
    if (block == nullptr) {
      queues::host_waits_for(work_.done());
      return;
    }
    const bool may_race = !block->device_only || queues::are_several();
    const auto start = static_cast<std::size_t>(static_cast<const char*>(first) - block->first);
    const std::size_t end = start > block->bytes ? 0 : std::min(start + bytes, block->bytes);
    constexpr std::size_t size = shadow_page::size;
    for (std::size_t at = start; at < end; at += size - (at % size)) {
      shadow_page& page = block->pages[at / size];
      const std::size_t stop = std::min(end - (at / size * size), size);
      const auto changes = [&](std::size_t in_page) {
        const std::size_t i = (at / size * size) + in_page;
        return block->first[i] != values[(i - start) * step];
      };
      if (may_race) work_.note_range(page, at % size, stop, kind, where, changes);
      if (!block->device_only) continue;
      const std::lock_guard lock(page);
      if (kind == use::write) page.written().set(at % size, stop);
      if (remarks::are_wanted && sees_plain_accesses) doubt(page, at % size, stop, where);
    }
  }

  /// Padding is often copied along, so this is no fault.
  [[gnu::cold]] static void doubt(shadow_page& page, std::size_t at, std::size_t end, place where) {
    while (at < end && page.written().any(at, at + 1)) ++at;
    if (at < end) remarks::add(where, "reads device memory that nobody has written");
  }

  queues::work work_;
};

}  // namespace wavemma::detail::model
