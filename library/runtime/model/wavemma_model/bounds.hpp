// Finds the shadow of the bytes that a lane uses, or reports that they are outside its memory.
#pragma once

#include <wavemma_model/device_memory.hpp>
#include <wavemma_model/lanes.hpp>

namespace wavemma::detail::model {

/// One lane's use of some bytes.
struct access {
  const char* address;
  std::size_t bytes;
  use kind;
  place where;
  int lane;  // Or ordering::whole_wave.
};

struct shadow_range {
  shadow_page* pages = nullptr;  // Null for memory that has no shadow, such as a stack.
  std::size_t offset = 0;        // In the pretend LDS, or in the allocation.
  shadow_page::list* in_use = nullptr;
  const allocation* block = nullptr;  // Null for shared memory.
};

/// Reports a fault of the running lane's access. `problem` follows "reads" or "writes".
[[noreturn, gnu::cold]] inline void refuse_access(const access& made, const std::string& problem,
                                                  const char* cure) {
  const auto [name, site] = places::describe(made.where);
  fail({places::users_line(site),
        text("%s %s %s", name, is_read(made.kind) ? "reads" : "writes", problem.c_str()), cure});
}

[[gnu::always_inline]] inline void require_aligned(const access& made, std::size_t alignment) {
  if ((reinterpret_cast<std::uintptr_t>(made.address) & (alignment - 1)) == 0) return;
  refuse_access(made,
                text("%zu bytes at %p, which is not aligned to them", made.bytes,
                     static_cast<const void*>(made.address)),
                "Align the pointer to the type that it is cast to.");
}

[[noreturn, gnu::cold]] inline void refuse_outside(const access& made, const char* first,
                                                   std::size_t bytes, const char* what) {
  const std::ptrdiff_t offset = made.address - first;
  refuse_access(made,
                text("bytes %td to %td of %s of %zu bytes", offset,
                     offset + static_cast<std::ptrdiff_t>(made.bytes) - 1, what, bytes),
                "Check the index, and the size that was allocated or declared.");
}

[[noreturn, gnu::cold]] inline void refuse_unallocated(const access& made) {
  refuse_access(made,
                text("through %p, which is in no device allocation: it is a host pointer, or far "
                     "out of range",
                     static_cast<const void*>(made.address)),
                "Copy the data to memory from hipMalloc, and check the index.");
}

[[noreturn, gnu::cold]] inline void refuse_global(const access& made, const allocation* block) {
  if (block == nullptr) refuse_unallocated(made);
  if (!block->freed) refuse_outside(made, block->first, block->bytes, block->what);
  refuse_access(made,
                text("an allocation of %zu bytes at %p after it was freed", block->bytes,
                     static_cast<const void*>(block->first)),
                "Free the memory only after its last kernel.");
}

[[noreturn, gnu::cold]] inline void refuse_shared(const access& made, const shared_memory& memory,
                                                  const shared_memory::region& region) {
  // Variables at namespace scope are counted only at their first use.
  if (memory.used() > shared_memory::capacity) {
    refuse_access(made,
                  text("a variable that brings the workgroup to %zu bytes of shared memory; the "
                       "GPU has %zu",
                       memory.used(), shared_memory::capacity),
                  "Use smaller tiles or fewer stages.");
  }
  refuse_outside(made, region.first, region.bytes, "a block of shared memory");
}

/// `memory` is the running workgroup's, or that of the member of its cluster that is accessed.
[[gnu::always_inline]] inline shadow_range shadow_of(const access& made, shared_memory& memory) {
  const allocation* const block = device_memory::block_near(made.address);
  if (block != nullptr || device_memory::holds(made.address)) {
    if (block == nullptr || block->freed) refuse_global(made, block);
    const auto offset = static_cast<std::size_t>(made.address - block->first);
    if (offset > block->bytes || made.bytes > block->bytes - offset) refuse_global(made, block);
    return {block->pages, offset,
            block->device_only ? &device_memory::pages_in_use : &device_memory::host_pages_in_use,
            block};
  }
  const shared_memory::region* const region = memory.find(made.address);
  if (region == nullptr) return {nullptr, 0, nullptr, nullptr};
  const auto offset = static_cast<std::size_t>(made.address - region->first);
  if (offset > region->bytes || made.bytes > region->bytes - offset ||
      memory.used() > shared_memory::capacity) {
    refuse_shared(made, memory, *region);
  }
  return {memory.pages(), region->offset + offset, &memory.pages_in_use(), nullptr};
}

/// Where `address` is in the workgroup's LDS, or -1.
inline long shared_offset(const void* address) {
  const shared_memory::region* region = this_workgroup().memory().find(address);
  if (region == nullptr) return -1;
  return static_cast<long>(region->offset) + (static_cast<const char*>(address) - region->first);
}

}  // namespace wavemma::detail::model
