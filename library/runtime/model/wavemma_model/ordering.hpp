// Which accesses are ordered before which, by vector clocks. A race is then found whichever side
// happened to run first.
//
// A workgroup has one clock, which ticks whenever lanes synchronize. Each wave keeps a history: for
// every other wave, the time before which that wave's accesses are ordered before its own.
#pragma once

#include <wavemma_model/unwatched.hpp>
#include <wavemma_model/wave.hpp>

#include <algorithm>
#include <utility>

namespace wavemma::detail::model {

/// TMA counts as one more wave.
inline constexpr int tma_wave = 32;

class history {
 public:
  history() = default;
  explicit history(std::uint32_t group) : group_(group) {}

  [[nodiscard, gnu::always_inline]] std::uint32_t of(std::uint32_t group, int wave) const {
    if (group == group_) return own_.of_wave[wave];
    const times* const found = find(others_, group);
    return found != nullptr ? found->of_wave[wave] : 0;
  }

  [[nodiscard, gnu::always_inline]] bool is_empty() const { return group_ == 0; }

  [[gnu::always_inline]] void set(int wave, std::uint32_t time) { own_.of_wave[wave] = time; }

  void join(const history& other) {
    if (group_ == 0) group_ = other.group_;
    others_ = merged(others_, other.others_);
    if (other.group_ == group_) {
      own_.raise(other.own_);
    } else if (other.group_ != 0) {
      const times* const known = find(others_, other.group_);
      if (known == nullptr || times(*known).raise(other.own_)) {
        others_ = merged(others_, path_to(other.group_, other.own_));
      }
      if (const times* const mine = find(other.others_, group_)) own_.raise(*mine);
    }
  }

 private:
  struct times {
    std::uint32_t of_wave[tma_wave + 1]{};

    /// Returns whether any rose.
    WAVEMMA_UNWATCHED bool raise(const times& other) {
      bool rose = false;
      for (int i = 0; i <= tma_wave; ++i) {
        rose = rose || other.of_wave[i] > of_wave[i];
        of_wave[i] = other.of_wave[i] > of_wave[i] ? other.of_wave[i] : of_wave[i];
      }
      return rose;
    }
  };

  /// Other workgroups, in a trie over the bits of their numbers. Histories share its nodes, so a
  /// counter that every workgroup steps costs each of them a path and not a copy.
  struct node;
  /// Not a shared_ptr, whose count the hooks would take for a kernel's atomic.
  class tree {
   public:
    tree() = default;
    explicit tree(node* fresh) : node_(fresh) {}
    WAVEMMA_UNWATCHED tree(const tree& other) : node_(other.node_) {
      if (node_ != nullptr) __atomic_fetch_add(&node_->owners, 1, __ATOMIC_RELAXED);
    }
    tree(tree&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
    tree& operator=(const tree& other) { return *this = tree(other); }
    tree& operator=(tree&& other) noexcept {
      std::swap(node_, other.node_);
      return *this;
    }
    // NOLINTNEXTLINE(misc-no-recursion): a level for each bit.
    WAVEMMA_UNWATCHED ~tree() {
      if (node_ != nullptr && __atomic_sub_fetch(&node_->owners, 1, __ATOMIC_ACQ_REL) == 0)
        delete node_;
    }

    [[gnu::always_inline]] operator const node*() const { return node_; }
    const node* operator->() const { return node_; }

   private:
    node* node_ = nullptr;
  };
  struct node {
    times value;
    tree even;
    tree odd;
    int owners = 1;
  };

  WAVEMMA_UNWATCHED static const times* find(const node* at, std::uint32_t group) {
    for (; at != nullptr && group > 1; group /= 2) at = group % 2 != 0 ? at->odd : at->even;
    return at != nullptr ? &at->value : nullptr;
  }

  // NOLINTBEGIN(misc-no-recursion): a level for each bit.
  static tree path_to(std::uint32_t group, const times& value) {
    node top{group == 1 ? value : times{}, {}, {}};
    if (group > 1) (group % 2 != 0 ? top.odd : top.even) = path_to(group / 2, value);
    return tree(new node(std::move(top)));
  }

  static tree merged(const tree& a, const tree& b) {
    if (a == b || b == nullptr) return a;
    if (a == nullptr) return b;
    node both{b->value, merged(a->even, b->even), merged(a->odd, b->odd)};
    if (!both.value.raise(a->value) && both.even == b->even && both.odd == b->odd) return b;
    if (!times(a->value).raise(b->value) && both.even == a->even && both.odd == a->odd) return a;
    return tree(new node(std::move(both)));
  }
  // NOLINTEND(misc-no-recursion)

  std::uint32_t group_ = 0;  // From 1. An empty history has 0.
  times own_;
  tree others_;
};

/// Whom a fence reaches.
enum class reach : std::uint8_t { workgroup, device };

/// The clock and histories of the running workgroup.
class ordering {
 public:
  /// In place of a lane: all of a wave's lanes together, as in a call of the library.
  static constexpr int whole_wave = 64;

  void begin(std::uint32_t group, int waves) {
    group_ = group;
    now_ = 1;
    published_ = history(group);
    for (int i = 0; i < waves; ++i) {
      waves_[i].seen = published_;
      waves_[i].fenced = {};
      waves_[i].lanes_met.clear();
    }
  }

  [[nodiscard, gnu::always_inline]] std::uint32_t group() const { return group_; }
  [[nodiscard, gnu::always_inline]] std::uint32_t now() const { return now_; }

  /// Whether `earlier`, which has a group, time, wave and lane, is ordered before what `lane` of
  /// `wave` does now.
  template <class Stamp>
  [[nodiscard, gnu::always_inline]] bool precedes(const Stamp& earlier, int wave, int lane) const {
    const bool same_wave = earlier.group == group_ && static_cast<int>(earlier.wave) == wave;
    const int other = earlier.lane;
    if (same_wave && (other == lane || other == whole_wave || lane == whole_wave)) return true;
    return earlier.time < waves_[wave].seen.of(earlier.group, earlier.wave) ||
           (same_wave && have_met(wave, lane, other, earlier.time));
  }

  /// Every live lane of the wave has met.
  [[gnu::always_inline]] void meet(int wave) { waves_[wave].seen.set(wave, ++now_); }

  /// Only some have.
  void meet(int wave, lane_mask lanes) {
    std::vector<lane_times>& met = waves_[wave].lanes_met;
    const own_accesses own;
    met.resize(lane_count);
    meet(met.data(), lanes, ++now_);
  }

  /// A barrier of the first `count` waves. `across` may add what other workgroups have done.
  template <class Across>
  void barrier(int count, Across across) {
    wave_state all{history(group_), {}, {}};
    for (int i = 0; i < count; ++i) {
      all.seen.join(release(i));
      for (std::size_t to = 0; to < all.fenced.size(); ++to) {
        if (!waves_[i].fenced[to].is_empty()) all.fenced[to].join(waves_[i].fenced[to]);
      }
    }
    across(all.seen);
    for (int i = 0; i < count; ++i) waves_[i] = all;
  }

  /// All that the wave has done or seen so far.
  const history& release(int wave) {
    meet(wave);
    return waves_[wave].seen;
  }
  void acquire(int wave, const history& other) { waves_[wave].seen.join(other); }

  void fence(int wave, reach to) {
    waves_[wave].fenced[static_cast<std::size_t>(to)] = so_far(wave);
  }
  /// What a relaxed atomic of this wave hands on, if anything.
  [[nodiscard]] const history* fenced(int wave, reach to) const {
    const history& covered = waves_[wave].fenced[static_cast<std::size_t>(to)];
    return covered.is_empty() ? nullptr : &covered;
  }

  /// `release`, for one lane, which does not order the wave's lanes among themselves.
  history so_far(int wave) {
    history all = waves_[wave].seen;
    all.set(wave, ++now_);
    return all;
  }

  /// What TMA has written so far.
  history delivered() {
    history all(group_);
    all.set(tma_wave, ++now_);
    return all;
  }

  /// A proxy fence shows TMA and wgmma the writes that are ordered before it.
  void proxy_fence(int wave) { published_.join(so_far(wave)); }
  [[nodiscard, gnu::always_inline]] const history& published() const { return published_; }

 private:
  struct lane_times {
    std::uint32_t of_lane[lane_count];
  };

  struct wave_state {
    history seen;
    std::array<history, 2>
        fenced;  // For each reach, what the fences that it knows of have covered.
    std::vector<lane_times> lanes_met;  // Empty until the wave diverges.
  };

  [[nodiscard]] bool have_met(int wave, int lane, int other, std::uint32_t since) const {
    const std::vector<lane_times>& met = waves_[wave].lanes_met;
    return !met.empty() && other < whole_wave && since < met[lane].of_lane[other];
  }

  WAVEMMA_UNWATCHED static void meet(lane_times* met, lane_mask lanes, std::uint32_t now) {
    lane_times all{};
    for (lane_mask rest = lanes; rest != 0; rest &= rest - 1) {
      const int lane = __builtin_ctzll(rest);
      for (int i = 0; i < lane_count; ++i) {
        all.of_lane[i] =
            met[lane].of_lane[i] > all.of_lane[i] ? met[lane].of_lane[i] : all.of_lane[i];
      }
      all.of_lane[lane] = now;
    }
    for (; lanes != 0; lanes &= lanes - 1) met[__builtin_ctzll(lanes)] = all;
  }

  std::uint32_t group_ = 0;
  std::uint32_t now_ = 0;
  wave_state waves_[tma_wave];
  history published_;
};

}  // namespace wavemma::detail::model
