// Which launches and copies are ordered before which, and before the host's own accesses. The model
// does each at once, so it must look for the waits that a GPU would need.
//
// Each page remembers the bytes that each stream's latest work read there, and those that it wrote.
#pragma once

#include <wavemma_model/allocation.hpp>

#include <algorithm>

namespace wavemma::detail::model {

/// What a stream is to these checks. Streams that share a number are only more ordered for it.
struct queue {
  unsigned number = 0;
  bool waits_for_default = true;
};

class queues {
 public:
  static constexpr unsigned count = 64;
  /// For each queue, how much of its work is known to be done.
  using progress = std::array<std::uint32_t, count>;

  static queue create(bool waits_for_default) {
    const std::lock_guard lock(mutex_);
    return {2 + (created_++ % (count - 2)), waits_for_default};
  }

  /// Adds a step to the queue, which waits for `awaited` too. Gives all that is done after it.
  static progress enqueue(queue q, const progress& awaited = {}) {
    const std::lock_guard lock(mutex_);
    progress& own = done_[q.number];
    join(own, host_);
    join(own, awaited);
    if (q.waits_for_default) join(own, q.number == 0 ? blocking_ : done_[0]);
    ++own[q.number];
    if (q.waits_for_default) join(blocking_, done_[q.number]);
    return own;
  }

  static void host_waits_for(const progress& done) {
    const std::lock_guard lock(mutex_);
    join(host_, done);
  }
  static void host_waits_for_all() {
    const std::lock_guard lock(mutex_);
    for (unsigned i = 0; i < count; ++i) host_[i] = done_[i][i];
    __atomic_store_n(&is_busy_, false, __ATOMIC_RELAXED);
  }

  /// With one stream, only the host can race with its work.
  static bool are_several() {
    const std::lock_guard lock(mutex_);
    return created_ != 0;
  }

  /// One launch, copy or fill.
  class work {
   public:
    explicit work(queue q) : number_(q.number), done_(enqueue(q)) {}

    /// Checks and records all that a launch did in the page.
    WAVEMMA_UNWATCHED void note_cells(shadow_page& page) const {
      const std::size_t width = std::size_t{1} << page.shift();
      for (const use kind : {use::read, use::write}) {
        const record* const cells = kind == use::read ? page.reads() : page.writes();
        queued_use made{};
        for (std::size_t i = 0; cells != nullptr && i * width < shadow_page::size; ++i) {
          const record& cell = cells[kind == use::read ? 2 * i : i];
          if (cell.group == 0 || cell.kind != kind) continue;
          made.bytes.set(i * width, (i + 1) * width);
          made.where = cell.where;
          made.kind = kind;
        }
        if (!made.bytes.any(0, shadow_page::size)) continue;
        note(page, made, kind == use::write && is_contested(page) ? page.changed() : byte_set{});
      }
    }

    /// `changes(i)` says whether a write gives byte `i` of the page another value.
    template <class Changes>
    void note_range(shadow_page& page, std::size_t first, std::size_t end, use kind, place where,
                    Changes changes) const {
      queued_use made{};
      made.bytes.set(first, end);
      made.where = where;
      made.kind = kind;
      byte_set changed{};
      if (kind == use::write && is_contested(page)) {
        for (std::size_t i = first; i < end; ++i) {
          if (changes(i)) changed.set(i, i + 1);
        }
      }
      note(page, made, changed);
    }

    [[nodiscard]] const progress& done() const { return done_; }

   private:
    /// Whether other work may still be writing in the page.
    [[nodiscard]] bool is_contested(const shadow_page& page) const {
      const std::lock_guard lock(mutex_);
      for (const queued_use* each = page.queued(); each != nullptr; each = each->next) {
        if (each->kind == use::write && each->step > done_[each->queue]) return true;
      }
      return false;
    }

    [[gnu::noinline]] void note(shadow_page& page, queued_use made, const byte_set& changed) const {
      const std::lock_guard lock(mutex_);
      __atomic_store_n(&is_busy_, true, __ATOMIC_RELAXED);
      queued_use* own = nullptr;
      for (queued_use* each = page.queued(); each != nullptr; each = each->next) {
        if (each->queue == number_ && each->kind == made.kind) own = each;
        // Two writes of the same values are no race.
        const bool clash = each->kind != made.kind
                               ? each->bytes.overlap(made.bytes)
                               : made.kind == use::write && each->bytes.overlap(changed);
        if (clash && each->step > done_[each->queue]) {
          report(made.where, made.kind, *each, false);
        }
      }
      if (own == nullptr) own = page.add_queued();
      made.next = own->next;
      made.queue = number_;
      made.step = done_[number_];
      *own = made;
    }

    unsigned number_;
    progress done_;
  };

  /// Whether the host may have work to wait for.
  [[gnu::always_inline]] static bool is_busy() {
    return __atomic_load_n(&is_busy_, __ATOMIC_RELAXED);
  }

  /// The host is about to use these bytes of the page.
  [[gnu::noinline]] static void check_host(const shadow_page& page, std::size_t first,
                                           std::size_t end, use kind, place where) {
    const own_accesses own;
    const std::lock_guard lock(mutex_);
    for (const queued_use* each = page.queued(); each != nullptr; each = each->next) {
      if ((kind == use::write || each->kind == use::write) && each->step > host_[each->queue] &&
          each->bytes.any(first, end)) {
        report(where, kind, *each, true);
        host_[each->queue] = each->step;
      }
    }
  }

 private:
  WAVEMMA_UNWATCHED static void join(progress& known, const progress& more) {
    auto* const to = reinterpret_cast<std::uint32_t*>(&known);
    const auto* const from = reinterpret_cast<const std::uint32_t*>(&more);
    for (unsigned i = 0; i < count; ++i) to[i] = from[i] > to[i] ? from[i] : to[i];
  }

  [[gnu::cold]] static void report(place where, use kind, const queued_use& other, bool by_host) {
    // Finding a line is slow, and every page would ask.
    static int reports = 0;
    static place last = 0;
    if ((reports != 0 && where == last) || reports == 16) return;
    ++reports;
    last = where;
    const auto [name, site] = places::describe(where);
    const auto [earlier, at] = places::describe(other.where);
    const std::string who = at.line != 0 ? text("a kernel at %s:%d", at.file, at.line) : earlier;
    fault_log::report(
        {places::users_line(site),
         text("%s %s memory that %s may still be %s%s", by_host ? "host code" : name,
              is_read(kind) ? "reads" : "writes", who.c_str(),
              is_read(other.kind) ? "reading" : "writing", by_host ? "" : " in another stream"),
         by_host ? "Call hipDeviceSynchronize or hipStreamSynchronize first."
                 : "Use one stream, or order the two with hipEventRecord and hipStreamWaitEvent."},
        by_host ? "host code" : "a stream");
  }

  static inline std::mutex mutex_;
  static inline unsigned created_ = 0;
  static inline bool is_busy_ = false;
  static inline std::array<progress, count> done_{};
  static inline progress blocking_{};  // All that the default stream waits for.
  static inline progress host_{};
};

}  // namespace wavemma::detail::model
