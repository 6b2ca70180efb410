// With --elementwise, a program promises that each x[i] of an nvcuda::wmma fragment is computed
// from slot i of like fragments, in the same way in every slot and lane. These are the checks:
//
// - What a lane reads from a slot, it next writes to that slot of a like fragment.
// - All lanes and slots that read the same values write the same value.
// - No new value comes from i, or from an address that differs among lanes or slots.
// - All lanes visit all slots. check::used sees to that.
#pragma once

#include <wavemma_model/registers.hpp>
#include <wavemma_model/replay.hpp>

#include <map>

namespace wavemma {
template <class Use, int M, int N, int K, class T, class Layout, class Policy>
struct fragment;
namespace detail {
template <class Use, int M, int N, int K, class T, class Layout, class Policy>
struct fragment_traits;
}  // namespace detail
}  // namespace wavemma

namespace nvcuda::wmma {
template <class Use, int M, int N, int K, class T, class Layout>
class fragment;
}  // namespace nvcuda::wmma

namespace wavemma::detail::model {

/// What else the tokens around an `x[i]` say.
enum class context : std::uint8_t {
  plain,
  may_stay,    // A read whose slot is written only under a condition, or through a reference.
  uses_index,  // A write whose value has i in it.
  looks_up,    // A write whose value is from a table, at an index that comes from x.
};

class elementwise {
 public:
  struct slot_use {
    const char* array;
    std::size_t bytes;  // Of an element.
    bool is_integer;
    int slot;
    int slots;      // Those that matter. Any others repeat them.
    unsigned kind;  // One bit, which like fragments share.
    intent does;
    context around;
    call_site site;
  };

  static unsigned new_kind() {
    const own_accesses own;  // A kernel's atomic may suspend, here within a static's guard.
    static std::atomic<unsigned> kinds{0};
    return 1U << (kinds++ % 32);
  }

  [[gnu::noinline]] static void check(const slot_use& made) {
    lane& self = this_lane();
    if (self.knows_coordinates) return;
    const own_accesses own;
    static thread_local elementwise state;
    state.resume(self);
    if (self.kept.kinds != 0 && self.kept.slot != made.slot) {
      this_workgroup().refuse_kept(text("goes on to x[%d]", made.slot));
    }
    state.judge_last_write();
    if (made.slot >= made.slots) return;
    if (std::exchange(state.slot_, made.slot) != made.slot) state.inputs_ = 0;

    const bool writes = made.does == intent::assigns || made.does == intent::updates;
    if (made.does != intent::assigns) {
      if (replay::of_this_thread().wants_levelling() && self.stack.holds(made.array)) level(made);
      state.inputs_ = mixed(state.inputs_, address_of(made), made.bytes);
    }
    if (writes || made.around == context::may_stay) {
      note_visit(self, made.array, made.slot, made.slots, made.site, true);
    }
    if (writes) {
      self.kept.kinds &= ~made.kind;
      self.kept.has_crossed = self.kept.kinds != 0;
      state.begin_write(self, made);
    } else if (made.around != context::may_stay) {
      self.kept = {made.site, made.slot, self.kept.kinds | made.kind, false};
    }
  }

 private:
  static const char* address_of(const slot_use& made) {
    return made.array + (static_cast<std::size_t>(made.slot) * made.bytes);
  }

  /// 3, or in any format of floats a number near 1.
  static void level(const slot_use& made) {
    char* const element = const_cast<char*>(address_of(made));
    std::memset(element, made.is_integer ? 0 : 0x3F, made.bytes);
    if (made.is_integer) *element = 3;
  }

  static std::uint64_t key_of(std::uint64_t seed, std::uint64_t more) {
    return mixed(seed, &more, sizeof more);
  }

  [[noreturn]] static void refuse(const slot_use& made, const char* why) {
    fail({places::users_line(made.site), text("x[%d] is given a value that %s", made.slot, why),
          elementwise_cure});
  }

  /// A wave's lanes are compared only between one meeting and the next.
  void resume(const lane& self) {
    const std::uint64_t stretch =
        key_of(key_of(workgroup::started, this_wave().id), this_workgroup().order().now());
    const bool is_new = std::exchange(stretch_, stretch) != stretch;
    if (is_new) results_.clear();
    if (std::exchange(lane_, &self) == &self && !is_new) return;
    turns_.clear();
    slot_ = -1;
    written_.array = nullptr;
  }

  /// Whether every earlier lane and slot that had this key had this result.
  bool agrees(std::uint64_t key, std::uint64_t result) {
    const own_accesses own;
    return results_.emplace(key, result).first->second == result;
  }

  void begin_write(lane& self, const slot_use& made) {
    if (made.around == context::uses_index) refuse(made, "depends on its index");
    // The same statement, fragment and turn of any outer loop, in each lane and slot.
    const std::uint64_t where = key_of(made.site.line, self.context.depth_of(made.array));
    const std::uint64_t sweep = key_of(where, turns_[key_of(where, made.slot)]++);
    const void* const loaded = std::exchange(self.last_load, nullptr);
    // Before slot 0, the load may have been ahead of the loop.
    if (loaded != nullptr && made.slot != 0 && made.around != context::looks_up &&
        !agrees(key_of(~sweep, self.last_load_place), reinterpret_cast<std::uintptr_t>(loaded))) {
      refuse(made, "follows a load whose address depends on the lane or the index");
    }
    // After its last slot, a fragment may be gone before the value can be looked at.
    if (made.slot + 1 < made.slots) written_ = made;
    key_ = key_of(sweep, inputs_);
  }

  void judge_last_write() {
    if (written_.array == nullptr) return;
    if (!agrees(key_, mixed(0, address_of(written_), written_.bytes))) {
      refuse(written_, "depends on the lane or the index");
    }
    written_.array = nullptr;
  }

  std::uint64_t stretch_ = 0;
  const lane* lane_ = nullptr;
  int slot_ = -1;
  std::uint64_t inputs_ = 0;  // All that the lane has read from this slot.
  slot_use written_{};
  std::uint64_t key_ = 0;
  std::map<std::uint64_t, std::uint64_t> turns_;
  std::map<std::uint64_t, std::uint64_t> results_;
};

template <class Use, int Height, int Width, int Bits>
unsigned kind_of() {
  static const unsigned own = elementwise::new_kind();
  return own;
}

template <class T, std::size_t Count, class Traits, std::size_t Room>
struct promised {
  checked_elements<T, Count> all;
  context around;

  template <class Index>
  T& operator[](const Index& index) const {
    const auto i = static_cast<long>(index);
    // Spare slots may follow x.
    if (static_cast<std::size_t>(i) < Count || static_cast<std::size_t>(i) >= Room) all.check(i);
    const workgroup* const group = workgroup::current;
    if (group != nullptr && group->in_lane() && group->checks()) {
      constexpr int bits = Traits::by_type ? Traits::bits : 0;
      elementwise::check({reinterpret_cast<const char*>(all.first), sizeof(T),
                          std::is_integral_v<T>, static_cast<int>(i), Traits::storage_count,
                          kind_of<typename Traits::use, Traits::height, Traits::width, bits>(),
                          all.does, around, all.site});
    }
    return all.first[i];
  }
};

template <class Use, int M, int N, int K, class T, class Layout, class Policy>
fragment_traits<Use, M, N, K, T, Layout, Policy> promised_traits(
    const nvcuda::wmma::fragment<Use, M, N, K, T, Layout>*,
    const wavemma::fragment<Use, M, N, K, T, Layout, Policy>*);
void promised_traits(...);

/// What wavemma-cxx makes of `owner.x`, in place of `elements`, where this header is included.
template <class Owner, class X>
constexpr decltype(auto) promised_elements(X&& x, intent does, [[maybe_unused]] context around,
                                           [[maybe_unused]] call_site site = call_site::here()) {
  using owner = std::remove_reference_t<Owner>;
  using array = std::remove_reference_t<X>;
  using traits = decltype(model::promised_traits(std::declval<owner*>(), std::declval<owner*>()));
  if constexpr (!std::is_void_v<traits>) {
    using element = std::remove_extent_t<array>;
    return promised<element, std::extent_v<array>, traits, sizeof(owner) / sizeof(element)>{
        {x, does, site}, around};
  } else if constexpr (std::is_reference_v<decltype(model::elements(std::forward<X>(x), does))>) {
    return std::forward<X>(x);
  } else {
    return model::elements(x, does, site);
  }
}

/// wavemma-cxx calls this before each coord_of. A lane that asks needs no particular layout.
inline void note_coordinates() {
  if (workgroup::current == nullptr) return;
  this_lane().knows_coordinates = true;
  this_lane().kept = {};
}

}  // namespace wavemma::detail::model
