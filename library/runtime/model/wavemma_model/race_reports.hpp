// The wording of races, and of reads that come too early or too late.
#pragma once

#include <wavemma_model/bounds.hpp>

namespace wavemma::detail::model {

[[noreturn, gnu::cold]] inline void report_unfinished_copy(places::named user, call_site started) {
  fail({user.site,
        text("%s uses shared memory that the copy started at %s:%d has not finished writing",
             user.name, started.file, started.line),
        "Call wait() before using a tile, and use only the stage that it gives."});
}

/// The running lane is about to read here.
inline void require_held(const void* address, place where) {
  for (const released_stage& stage : this_lane().released) {
    if (address < stage.first || address >= stage.end) continue;
    const auto [name, site] = places::describe(where);
    fail(
        {site,
         text("%s reads a tile after its release at %s:%d", name, stage.site.file, stage.site.line),
         "Release a stage after its last use. The next wait() releases it too."});
  }
}

[[gnu::cold]] inline std::string name_of_byte(const shadow_range& range) {
  return range.block == nullptr ? text("byte %zu of shared memory", range.offset)
                                : text("byte %zu of %s of %zu bytes", range.offset,
                                       range.block->what, range.block->bytes);
}

/// `range` starts at a byte that both use.
[[noreturn, gnu::cold]] inline void report_race(const access& made, const shadow_range& range,
                                                const record& other) {
  const call_site site = places::describe(other.where).site;
  if (other.kind == use::copying) report_unfinished_copy(places::describe(made.where), site);
  const int wave = other.wave;
  std::string who = wave == tma_wave ? "TMA" : text("wave %d", wave);
  const char* missing = "barrier";
  const char* cure =
      "Call __syncthreads() between the two. In a loop, they may be in different iterations.";
  if (other.group != this_workgroup().order().group()) {
    const unsigned i = other.group - 1;
    who += text(" of workgroup (%u, %u, %u)", i % gridDim.x, i / gridDim.x % gridDim.y,
                i / gridDim.x / gridDim.y);
    missing = "fence and atomic";
    cure =
        "Give each workgroup its own part, or use atomics, or two launches. A flag needs "
        "__threadfence(), and not __threadfence_block(), before it is set.";
  } else if (wave == this_wave().id) {
    who = text("lane %d of the same wave", static_cast<int>(other.lane));
    cure =
        "Lanes need not run in lockstep: call __syncwarp() or synchronize_wave() between the two, "
        "or a barrier if other waves take part. For a sum, use atomicAdd.";
  }
  if (wave == tma_wave || made.kind == use::copying) {
    missing = "wait";
    cure = "Wait for a copy before reading, and for its readers before the next.";
  }
  refuse_access(
      made,
      text("%s, which %s %s at %s:%d, with no %s between", name_of_byte(range).c_str(), who.c_str(),
           is_read(other.kind) ? "read" : "wrote", site.file, site.line, missing),
      cure);
}

[[gnu::cold]] inline fault unwritten_read(const access& made, const shadow_range& range,
                                          const places::trace& calls) {
  const auto [name, site] = places::describe(made.where);
  return {places::users_line(site, calls),
          text("%s reads %s, which nobody has written", name, name_of_byte(range).c_str()),
          range.block == nullptr
              ? "Shared memory starts with no value: write it first."
              : "Memory from hipMalloc starts with no value: copy to it or fill it."};
}

[[gnu::cold]] inline fault volatile_race(const access& made, const shadow_range& range,
                                         const record& other, const places::trace& calls) {
  const call_site earlier = places::describe(other.where).site;
  return {places::users_line(places::describe(made.where).site, calls),
          text("a volatile access %s %s, which wave %d %s at %s:%d, with no barrier between",
               is_read(made.kind) ? "reads" : "writes", name_of_byte(range).c_str(),
               static_cast<int>(other.wave), is_read(other.kind) ? "read" : "wrote", earlier.file,
               earlier.line),
          "The result depends on which wave runs first: call __syncthreads() between the two."};
}

[[noreturn, gnu::cold]] inline void report_unpublished(const access& made, const record& write) {
  const auto [name, site] = places::describe(made.where);
  const call_site written = places::describe(write.where).site;
  fail({site,
        text("%s has TMA or wgmma read shared memory that wave %d wrote at %s:%d, with no proxy "
             "fence between",
             name, static_cast<int>(write.wave), written.file, written.line),
        "Fence the writes (fence.proxy.async) before the barrier that follows them."});
}

}  // namespace wavemma::detail::model
