// TMA and its barriers. Copies act as late as the hardware may, at their wait, so that a stage
// which is reused too soon gives a wrong result here too.
#pragma once

#include <wavemma/target/hopper_primitives.hpp>
#include <wavemma_model/async_copy.hpp>

namespace wavemma::detail::model {

/// Where the hardware's swizzle puts an address, for rows of `pitch` bytes.
template <class Byte>
[[gnu::always_inline]] inline Byte* swizzled(Byte* address, int pitch) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  return address + ((bits ^ (bits >> 3 & (static_cast<unsigned>(pitch) - 16))) - bits);
}

/// A box in shared memory, and its place in a batch of matrices.
struct box {
  char* shared;
  tensor_shape shape{};
  coord at;
  int batch;
  call_site site = this_lane().call_place;

  box(const void* memory, const tensor_map& map, coord origin, int matrix)
      : shared(static_cast<char*>(const_cast<void*>(memory))), at(origin), batch(matrix) {
    copy_bytes<sizeof shape>(&shape, &map);
  }

  [[nodiscard]] int bytes() const { return shape.box.row * shape.box.col * shape.element_bytes; }

  void require_on_device(use kind) const {
    if (!settings().checks) return;
    bool outside = true;
    for_each_run([&](char* /*shared*/, const char* global, std::size_t count) {
      if (std::exchange(outside, false))
        require_not_on_host({global, count, kind, this_call(), ordering::whole_wave});
    });
    if (!outside || kind != use::read || !device_memory::holds(shape.data)) return;
    const allocation* const block = device_memory::near(shape.data);
    if (block == nullptr || shape.data < block->first) {
      fail({site, "TMA loads a box that is wholly outside a matrix whose start is not allocated",
            "It touches that start even so. Give the matrix a start in device memory."});
    }
  }

  /// Calls `visit(in shared memory, in global memory, bytes)` for each run of up to 16 bytes that
  /// lies inside the matrix.
  template <class Visit>
  void for_each_run(Visit visit) const {
    const int size = shape.element_bytes;
    const int pitch = shape.box.col * size;
    for (int i = 0; i < bytes() && batch < shape.batches; i += 16) {
      const coord place = at + coord{i / pitch, i % pitch / size};
      if (place.row >= shape.size.row || place.col >= shape.size.col) continue;
      const std::size_t offset = (batch * shape.batch_bytes) + (place.row * shape.row_bytes) +
                                 (static_cast<std::size_t>(place.col) * size);
      visit(pitch > 128 ? shared + i : swizzled(shared + i, pitch),
            const_cast<char*>(static_cast<const char*>(shape.data)) + offset,
            static_cast<std::size_t>(lesser(16 / size, shape.size.col - place.col)) * size);
    }
  }
};

class copy_engine {
 public:
  /// The running workgroup's.
  static copy_engine& own() {
    static thread_local copy_engine engine;
    workgroup& group = this_workgroup();
    if (std::exchange(group.peers()[group.rank()].engine, &engine) == nullptr) {
      engine = {};
      group.call_at_exit([] { own().check_exit(); });
    }
    return engine;
  }

  void set_up(const mbarrier& barrier, int arrivals) {
    const phase fresh{{}, &barrier, arrivals, arrivals, this_workgroup().peers().barriers()};
    const own_accesses own;
    phase* known = find(&barrier);
    (known != nullptr ? *known : phases_.emplace_back()) = fresh;
  }

  /// `barrier` is in the shared memory of workgroup `rank`.
  static void arrive(int rank, const mbarrier* barrier, int expected_bytes) {
    phase& state = reach(rank, barrier);
    --state.missing;
    state.arriving.join(this_workgroup().order().so_far(this_wave().id));
    add_bytes(state, expected_bytes);
  }

  /// Both addresses are the running workgroup's, and stand for the same ones in workgroup `rank`.
  static void start_load(int rank, box copy, const mbarrier* barrier) {
    require_aligned(copy.shared, 128);
    copy.require_on_device(use::read);
    copy.shared = in_member(rank, copy.shared);
    barrier = in_member(rank, barrier);
    reach(rank, barrier);
    const own_accesses own;
    if (settings().checks) {
      copy.for_each_run([](char* /*to*/, const char* from, std::size_t bytes) {
        check_in_call(from, bytes, use::read);
      });
      race_detector::check({copy.shared, static_cast<std::size_t>(copy.bytes()), use::copying,
                            this_call(), ordering::whole_wave},
                           *this_workgroup().peers()[rank].memory);
    }
    std::memset(copy.shared, 0xFF, static_cast<std::size_t>(copy.bytes()));
    this_workgroup().peers()[rank].engine->loads_.push_back({copy, barrier});
  }

  /// The same for up to four words from a lane's registers.
  static void send(int rank, void* to, const std::uint32_t* words, int count,
                   const mbarrier* barrier) {
    const std::size_t bytes = sizeof(*words) * count;
    require_aligned(to, bytes);
    parcel sent{in_member(rank, to), {}, bytes};
    phase& state = reach(rank, in_member(rank, barrier));
    const own_accesses own;
    std::memcpy(sent.words.data(), words, bytes);
    if (settings().checks) {
      race_detector::check(
          {static_cast<char*>(sent.to), bytes, use::copying, this_call(), ordering::whole_wave},
          *this_workgroup().peers()[rank].memory);
    }
    std::memset(sent.to, 0xFF, bytes);
    state.parcels.push_back(sent);
  }

  /// A lane's own copy of `size` bytes, or of zeros. The phase waits for them too.
  static void start_run(void* to, int size, const void* from, bool exist, const mbarrier& barrier) {
    std::array<std::uint32_t, 4> words{};
    if (exist) {
      require_aligned(from, size);
      const own_accesses own;
      if (settings().checks) check_in_call(from, size, use::read);
      std::memcpy(words.data(), from, size);
    }
    const int rank = this_workgroup().rank();
    add_bytes(reach(rank, &barrier), size);
    send(rank, to, words.data(), size / 4, &barrier);
  }

  void wait(const mbarrier& barrier, std::uint32_t parity) {
    workgroup& group = this_workgroup();
    while (reach(group.rank(), &barrier).number % 2 == parity) {
      const auto found = std::find_if(loads_.begin(), loads_.end(),
                                      [&](const load& each) { return each.barrier == &barrier; });
      if (found != loads_.end()) {
        deliver(*found);
        loads_.erase(found);
      } else if (!deliver_parcel(barrier)) {
        const lane& self = this_lane();
        group.suspend({self.call_name != nullptr ? self.call_name : "a lane", self.call_place,
                       quorum::another_lane});
      }
    }
    phase& state = *find(&barrier);
    group.order().acquire(this_wave().id, state.completed);
    if (state.visit.phase < state.number) state.visit.rank = -1;
    group.peers().note_progress();
  }

  void start_store(const box& copy) {
    require_aligned(copy.shared, 128);
    copy.require_on_device(use::write);
    race_detector::check_async_read(copy.shared, static_cast<std::size_t>(copy.bytes()),
                                    this_call());
    const own_accesses own;
    stores_.push_back({copy, this_wave().id, {copy.shared, copy.shared + copy.bytes()}});
  }

  /// Completes all but the last `pending` stores of the running wave.
  void finish_stores(int pending) {
    const own_accesses own;
    const auto is_own = [wave = this_wave().id](const store& each) { return each.wave == wave; };
    for (auto left = std::count_if(stores_.begin(), stores_.end(), is_own); left > pending;
         --left) {
      const auto oldest = std::find_if(stores_.begin(), stores_.end(), is_own);
      const box& copy = oldest->copy;
      if (settings().checks &&
          !std::equal(oldest->at_start.begin(), oldest->at_start.end(), copy.shared)) {
        fail({copy.site, "shared memory changed while this TMA store was reading it",
              "Wait for the store before writing to its buffer again."});
      }
      copy.for_each_run([&](const char* from, char* to, std::size_t bytes) {
        if (settings().checks) {
          race_detector::check({to, bytes, use::write, places::of_call("a TMA store", copy.site),
                                ordering::whole_wave},
                               this_workgroup().memory());
        }
        std::memcpy(to, from, bytes);
      });
      stores_.erase(oldest);
    }
  }

  /// The same place in the shared memory of workgroup `rank`.
  template <class T>
  static T* in_member(int rank, T* address) {
    cluster& peers = this_workgroup().peers();
    if (rank < 0 || rank >= peers.size()) {
      fail({this_lane().call_place,
            text("there is no workgroup %d in a cluster of %d", rank, peers.size()),
            "Give the kernel a WAVEMMA_CLUSTER of the size that its sources share."});
    }
    return shared_memory::of_this_thread().same_in(*peers[rank].memory, address);
  }

 private:
  /// Another workgroup's use of a barrier.
  struct remote_use {
    int rank = -1;
    call_site site{};
    std::uint64_t phase = 0;
    std::uint64_t cluster_barriers = 0;
  };

  struct parcel {
    void* to;
    std::array<std::uint32_t, 4> words;
    std::size_t bytes;
  };

  struct phase {
    std::vector<parcel> parcels;  // On their way.
    const mbarrier* barrier;
    int arrivals;
    int missing;
    std::uint64_t cluster_barriers;  // When it was set up.
    int bytes = 0;
    std::uint64_t number = 0;
    history arriving{0};
    history completed{0};  // What a wait for the last phase acquires.
    remote_use visit{};    // The latest, until this workgroup has waited for it.
  };

  struct load {
    box copy;
    const mbarrier* barrier;
  };

  struct store {
    box copy;
    int wave;
    std::vector<char> at_start;
  };

  static constexpr const char* stay_for_peers =
      "End the kernel with a cluster barrier, or wait for the phase of the last arrival.";

  phase* find(const mbarrier* barrier) {
    for (phase& each : phases_) {
      if (each.barrier == barrier) return &each;
    }
    return nullptr;
  }

  static phase& reach(int rank, const mbarrier* barrier) {
    workgroup& group = this_workgroup();
    cluster& peers = group.peers();
    const call_site site = this_lane().call_place;
    const bool remote = rank != group.rank();
    phase* state = peers[rank].engine != nullptr ? peers[rank].engine->find(barrier) : nullptr;
    if (state == nullptr ||
        (remote && state->cluster_barriers == peers.barriers() && settings().checks)) {
      fail({site, text("workgroup %d of the cluster may not have set up this mbarrier yet", rank),
            "Set barriers up first, and then pass a barrier that joins all who use them."});
    }
    if (!peers[rank].running && settings().checks) {
      fail({site,
            text("workgroup %d of the cluster has exited, but its mbarrier is still in use", rank),
            stay_for_peers});
    }
    if (remote) state->visit = {group.rank(), site, state->number, peers.barriers()};
    return *state;
  }

  static void add_bytes(phase& state, int bytes) {
    this_workgroup().peers().note_progress();
    state.bytes += bytes;
    if (state.missing != 0 || state.bytes != 0) return;
    state.missing = state.arrivals;
    ++state.number;
    state.completed.join(state.arriving);
  }

  void deliver(const load& done) {
    const own_accesses own;
    const box& copy = done.copy;
    const int brought =
        copy.bytes() / copy.shape.box.row * (copy.shape.box.row - copy.shape.skipped_rows);
    std::memset(copy.shared, 0, static_cast<std::size_t>(brought));
    copy.for_each_run(
        [](char* to, const char* from, std::size_t bytes) { std::memcpy(to, from, bytes); });
    count_arrived(copy.shared, static_cast<std::size_t>(copy.bytes()), brought, done.barrier);
  }

  /// False if none is on its way to this barrier.
  bool deliver_parcel(const mbarrier& barrier) {
    const own_accesses own;
    std::vector<parcel>& parcels = find(&barrier)->parcels;
    if (parcels.empty()) return false;
    const parcel done = parcels.back();
    parcels.pop_back();
    std::memcpy(done.to, done.words.data(), done.bytes);
    count_arrived(done.to, done.bytes, static_cast<int>(done.bytes), &barrier);
    return true;
  }

  void count_arrived(const void* to, std::size_t bytes, int counted, const mbarrier* barrier) {
    race_detector::finish_copy(to, bytes, tma_wave);
    find(barrier)->arriving.join(this_workgroup().order().delivered());
    add_bytes(*find(barrier), -counted);
  }

  void check_exit() {
    workgroup& group = this_workgroup();
    for (const store& each : stores_) {
      each.copy.for_each_run(
          [](const char* from, char* to, std::size_t bytes) { std::memcpy(to, from, bytes); });
    }
    if (!settings().checks) return;
    if (!stores_.empty()) {
      group.fail({stores_[0].copy.site,
                  "the workgroup exits while this TMA store may still read its shared memory",
                  "Wait for every store before the kernel ends."},
                 0);
    }
    for (const phase& each : phases_) {
      if (each.visit.rank < 0 || each.visit.cluster_barriers != group.peers().barriers()) continue;
      group.fail({each.visit.site,
                  text("the workgroup exits while workgroup %d of its cluster may still arrive at "
                       "its mbarrier",
                       each.visit.rank),
                  stay_for_peers},
                 0);
      return;
    }
  }

  std::vector<phase> phases_;
  std::vector<load> loads_;
  std::vector<store> stores_;
};

}  // namespace wavemma::detail::model
