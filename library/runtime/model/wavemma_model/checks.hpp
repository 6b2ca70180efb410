// The model's answers to what the library tells it; see wavemma/target/checks.hpp.
#pragma once

#include <wavemma_model/access_checks.hpp>
#include <wavemma_model/advice.hpp>
#include <wavemma_model/group_multiply.hpp>
#include <wavemma_model/race_detector.hpp>
#include <wavemma_model/registers.hpp>

#if defined(WAVEMMA_ELEMENTWISE) && !defined(WAVEMMA_NVIDIA_LAYOUTS)
#include <wavemma_model/elementwise.hpp>
#endif

namespace wavemma::detail::check {

[[noreturn, gnu::cold]] inline void refuse(const std::string& problem, const char* cure) {
  const model::lane& self = model::this_lane();
  model::fail({self.call_place, model::text("%s %s", self.call_name, problem.c_str()), cure});
}

inline void require(bool holds, const char* problem, const char* cure) {
  if (!holds && model::settings().checks) refuse(model::text("%s", problem), cure);
}

/// Sources whose numbers differ may put other elements in a fragment's slots.
#if defined(WAVEMMA_NVIDIA_LAYOUTS)
constexpr int source_mode = 1;
#else
constexpr int source_mode = lane_count + int{promises_elementwise && has_twins};
#endif

inline call::call(const char* name, call_site site) {
  model::lane& self = model::this_lane();
  outermost_ = self.call_name == nullptr;
  if (!outermost_) return;
  self.call_name = name;
  self.call_place = site;
  // The linker cannot see a fragment that passes inside a struct.
  if (self.call_mode == 0) self.call_mode = source_mode;
  require(self.call_mode == source_mode,
          "is in a source whose fragments differ from those of the kernel's earlier calls",
          "Include <mma.h> in both sources, and give both the same options.");
}

inline call::~call() {
  if (!outermost_) return;
  model::this_lane().call_name = nullptr;
  model::this_lane().in_transfer = false;
}

inline void team(int threads) {
  const unsigned launched = blockDim.x * blockDim.y * blockDim.z;
  // One wave more, or four, may drive TMA.
  const int extra = static_cast<int>(launched) - threads;
  if (extra == 0 || (has_tma && (extra == 32 || extra == 128))) return;
  if (!model::settings().checks) return;
  refuse(model::text("was declared for %d threads, but the block has %u", threads, launched),
         "Make its Threads argument the size of the block.");
}

inline void inside_tile(coord origin, coord size, coord tile) {
  const coord end = origin + size;
  const bool inside =
      origin.row >= 0 && origin.col >= 0 && end.row <= tile.row && end.col <= tile.col;
  if (inside || !model::settings().checks) return;
  refuse(model::text("was given a block outside its shared_tile: %d x %d at (%d, %d) in %d x %d",
                     size.row, size.col, origin.row, origin.col, tile.row, tile.col),
         "block(i, j) counts in fragments, not in elements.");
}

inline void require_delivered(const void* tile) {
  for (const model::awaited_tile& awaited : model::this_lane().awaited_tiles) {
    if (awaited.tile != tile) continue;
    model::report_unfinished_copy(model::places::describe(model::this_call()), awaited.started);
  }
}

// The lanes meet before and after an access even with checks off, as they move in step on a GPU.
inline void begin(const matrix& memory, access kind) {
  require_delivered(memory.data);
  model::access_check::request own{memory, kind};
  model::suspend_in_call(model::settings().checks ? model::access_check::run : nullptr, &own);
  model::this_lane().in_transfer = true;
}

WAVEMMA_UNWATCHED inline void touch(const void* address, int bytes, int instruction, access kind) {
  if (model::advice::is_wanted) {
    const model::own_accesses own;
    model::this_wave().accesses.push_back({static_cast<const char*>(address), bytes, instruction,
                                           model::this_lane().id, kind != access::read});
  }
  using model::use;
  model::check_in_call(
      address, static_cast<size_t>(bytes),
      kind == access::read ? use::read : (kind == access::write ? use::write : use::atomic));
}

inline void end() {
  model::suspend_in_call(model::advice::is_wanted ? model::advice::record_accesses : nullptr,
                         nullptr);
  model::this_lane().in_transfer = false;
}

inline void expect_copy(const void* tile, bool started) {
  if (!model::settings().checks) return;
  std::vector<model::awaited_tile>& tiles = model::this_lane().awaited_tiles;
  if (started) {
    require_delivered(tile);
    const model::own_accesses own;
    tiles.push_back({tile, model::this_lane().call_place});
    return;
  }
  for (model::awaited_tile& each : tiles) {
    if (each.tile != tile) continue;
    each = tiles.back();
    tiles.pop_back();
    return;
  }
}

inline void hold(const void* first, size_t bytes, bool held) {
  if (!model::settings().checks) return;
  model::lane& self = model::this_lane();
  const model::released_stage stage{static_cast<const char*>(first),
                                    static_cast<const char*>(first) + bytes, self.call_place};
  const model::own_accesses own;
  for (size_t i = self.released.size(); i-- > 0;) {
    if (self.released[i].first >= stage.end || self.released[i].end <= stage.first) continue;
    if (!held) return;  // The first release is the one to name.
    self.released[i] = self.released.back();
    self.released.pop_back();
  }
  if (!held) self.released.push_back(stage);
}

template <class T>
inline void filled(const T* registers, size_t bytes) {
  asm("" : "+r"(registers) : : "memory");  // Or g++ warns of a fragment that a wave leaves alone.
  if (model::lane& self = model::this_lane(); !self.visited.empty())
    model::take_visits(self, registers);
  if (model::find_unfilled(registers, bytes) >= 0) model::this_workgroup().note_pattern_as_data();
}

/// `element` is -1 if all of the lane's look new.
[[gnu::cold]] inline void refuse_unfilled(const char* name, int element, int lane) {
  const model::lane& self = model::this_lane();
  const std::string part = element < 0 ? "which" : model::text("whose x[%d] in this lane", element);
  model::this_workgroup().fail(
      {model::places::users_line(self.call_place),
       model::text("%s uses %s, %s was never filled", self.call_name, name, part.c_str()),
       "Call fill_fragment or load_matrix_sync on it first."},
      lane);
}

/// Judges what the lane has assigned to `x`, slot by slot, since the library last saw it.
[[gnu::noinline]] inline void require_all_slots(const char* registers, size_t bytes, size_t element,
                                                unsigned char pattern, int index,
                                                const char* name) {
  model::lane& self = model::this_lane();
  model::wave& w = model::this_wave();
  const model::visited_slots visits = model::take_visits(self, registers);
  const bool is_promised = visits.is_promised && !self.knows_coordinates;
  const auto refuse_visits = [&](const std::string& problem) {
    model::fail({model::places::users_line(w.assigned_at), problem, model::elementwise_cure});
  };
  if (is_promised) w.assigned_at = visits.site;
  if (is_promised && visits.missing != 0) {
    refuse_visits(model::text("some slots of x are assigned, but not x[%d]",
                              model::first_of(visits.missing)));
  }
  int& assigners = w.assigners[static_cast<size_t>(index)];
  if (!self.knows_coordinates) assigners |= is_promised ? 1 : 2;
  if (assigners == 3) refuse_visits("some lanes assign to x, but not all");
  for (auto rest = visits.is_promised ? 0 : visits.missing; rest != 0; rest &= rest - 1) {
    const size_t at = static_cast<size_t>(model::first_of(rest)) * element;
    if (at < bytes && model::is_made_of(registers + at, element, pattern)) {
      refuse_unfilled(name, model::first_of(rest), self.id);
    }
  }
}

template <class T>
inline void used(const T* registers, size_t bytes, int index, const char* name) {
  if (!model::this_workgroup().checks()) return;
  if constexpr (has_tma) {
    require(!model::group_queue::of_this_lane().writes(registers, bytes),
            "uses sums that a group multiply has not finished writing",
            "Call the group_product's wait() after its last add().");
  }
  model::end_assignment();
  if (promises_elementwise || !model::this_lane().visited.empty()) {
    require_all_slots(reinterpret_cast<const char*>(registers), bytes, sizeof(T),
                      model::pattern_of<T>, index, name);
  }
  const int element = model::find_unfilled(registers, bytes);
  if (element < 0 || model::this_workgroup().pattern_is_data()) return;
  if constexpr (model::shows_pattern<T>) {
    const int lane = model::this_lane().id;
    const bool wholly = lane == 0 && model::is_made_of(registers, bytes, model::pattern_of<T>);
    refuse_unfilled(name, wholly ? -1 : element, lane);
  } else if (++model::this_wave().unfilled[static_cast<size_t>(index)] == lane_count) {
    refuse_unfilled(name, -1, 0);
  }
}

inline void multiplies(const char* instruction, bool native) {
  if (model::advice::is_wanted && model::this_lane().id == 0) {
    model::advice::record_multiply(instruction, native);
  }
}

}  // namespace wavemma::detail::check
