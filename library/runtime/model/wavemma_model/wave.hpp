// The state of a lane and of a wave, and the indices by which a lane knows its place.
#pragma once

#include <wavemma/target/target.hpp>
#include <wavemma_model/fiber.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace wavemma::detail::model {

/// The type of threadIdx and its kin.
struct index3 {
  unsigned x = 0;
  unsigned y = 0;
  unsigned z = 0;

  /// To dim3 or uint3.
  template <class T, class = decltype(T::z)>
  operator T() const {
    return T{x, y, z};
  }
};

/// Whether this is a --warp32 build for a GPU that gives each warp a whole 64-lane wave.
inline constexpr unsigned max_block_threads = 1024;

using lane_mask = std::uint64_t;
inline constexpr lane_mask all_lanes = ~lane_mask{0} >> (64 - lane_count);

[[gnu::always_inline]] constexpr lane_mask only(int lane) { return lane_mask{1} << lane; }
[[gnu::always_inline]] constexpr int first_of(lane_mask lanes) { return __builtin_ctzll(lanes); }
constexpr int count_of(lane_mask lanes) { return __builtin_popcountll(lanes); }

/// Who must arrive before an operation runs.
enum class quorum : std::uint8_t {
  whole_wave,
  active_lanes,  // Whoever is there, as in a shuffle under a divergent branch.
  in_step,       // The same, before a volatile access. The line stands for the instruction.
  workgroup,
  workers,       // The first threads of the workgroup. The payload says how many.
  nobody,        // The lane only lets other waves run.
  another_lane,  // The same, but it has nothing to do until a lane of its cluster acts.
};

struct wave;

/// What a suspended lane waits for.
struct operation {
  const char* name = "";
  call_site site;
  quorum needs = quorum::whole_wave;
  /// Runs once, for all the lanes that arrived. May be null.
  void (*run)(wave&, lane_mask) = nullptr;
  /// This lane's arguments, which live on its stack.
  void* payload = nullptr;
  /// Lanes that an active_lanes operation waits for while they can still come.
  lane_mask awaited = 0;
  /// Whether a barrier joins the other workgroups of the cluster too.
  bool joins_cluster = false;

  [[nodiscard]] bool pauses() const {
    return needs == quorum::nobody || needs == quorum::another_lane;
  }
};

struct pending_copy {
  void* to;
  const void* from;
  int bytes;
  int group;
  int zeros = 0;  // Of its last bytes.
};

/// A tile whose copy is waiting in registers.
struct awaited_tile {
  const void* tile;
  call_site started;
};

/// A stage of shared memory that the lane has given back to its ring.
struct released_stage {
  const char* first;
  const char* end;
  call_site site;
};

/// A cuda::barrier's arrive_and_wait, in which a lane is waiting.
struct barrier_wait {
  const void* barrier = nullptr;
  bool parity = false;
  call_site site;
};

/// An `x[i]` that a lane is about to assign.
struct assignment {
  const void* element = nullptr;
  std::size_t bytes = 0;
  unsigned char pattern = 0;
};

/// The slots of one fragment's `x` that a lane has assigned since the library last saw it.
struct visited_slots {
  const void* array;
  std::uint64_t missing;
  call_site site;
  bool is_promised;  // By --elementwise. Otherwise the fragment was new before.
};

/// With --elementwise: a slot that the lane has read, and has yet to write.
struct kept_slot {
  call_site site;
  int slot = 0;
  unsigned kinds = 0;        // A bit for each kind of fragment that it was read from.
  bool has_crossed = false;  // It was then written to another kind.
};

inline constexpr const char* elementwise_cure =
    "This relies on which lane and slot hold an element: drop --elementwise.";

struct lane {
  fiber context;
  fiber_stack stack;
  index3 thread_index;
  int id = 0;  // Within its wave.
  operation waits_for;
  /// The library call that the lane is inside, if any.
  const char* call_name = nullptr;
  call_site call_place;
  /// The mode of the source that made the lane's first library call, or 0.
  int call_mode = 0;
  /// Whether the library is itself telling the model of each access.
  bool in_transfer = false;
  assignment assigned;
  std::vector<visited_slots> visited;
  kept_slot kept;
  bool knows_coordinates = false;
  const void* last_load = nullptr;
  std::uint32_t last_load_place = 0;
  /// Its latest volatile reads of shared memory, the newest first.
  const char* volatile_reads[3]{};
  barrier_wait waits_at;
  std::vector<pending_copy> copies;
  int copy_groups = 0;
  std::vector<awaited_tile> awaited_tiles;
  std::vector<released_stage> released;
};

/// One lane's part in one memory instruction.
struct memory_access {
  const char* address;
  int bytes;
  int instruction;  // Equal for the lanes that take part in the same one.
  int lane;
  bool writes;
};

struct wave {
  int id = 0;  // Within its workgroup.
  lane* const* lanes = nullptr;
  lane_mask launched = 0;
  lane_mask alive = 0;
  lane_mask ready = 0;
  bool at_barrier = false;
  lane_mask stepped = 0;  // The lanes that are making one volatile access together.
  unsigned steps = 0;
  int combining_lane = -1;            // The first that folded one volatile element into another.
  std::uint32_t synchronized_at = 0;  // The time of its last barrier, of either kind.

  /// What the last exchange gathered. It changes only when every lane is suspended again.
  std::array<std::uint64_t, lane_count> values{};
  lane_mask gave = 0;

  std::vector<memory_access> accesses;
  /// For each operand of the current call, the lanes in which it looks never filled.
  std::array<int, 5> unfilled{};
  /// Likewise: 1 if some lane has assigned to its `x`, plus 2 if some lane has not.
  std::array<int, 5> assigners{};
  call_site assigned_at;

  [[nodiscard, gnu::always_inline]] const operation& operation_of(int lane) const {
    return lanes[lane]->waits_for;
  }

  template <class T>
  [[nodiscard, gnu::always_inline]] T& payload(int lane) const {
    return *static_cast<T*>(operation_of(lane).payload);
  }
};

}  // namespace wavemma::detail::model

inline thread_local wavemma::detail::model::index3 threadIdx;
inline thread_local wavemma::detail::model::index3 blockIdx;
inline thread_local wavemma::detail::model::index3 blockDim;
inline thread_local wavemma::detail::model::index3 gridDim;
