// What the model remembers of each KiB of memory: which bytes have ever been written, and the last
// write and two reads of each cell. Cells start 16 bytes wide and split when a narrower access
// comes, so that wide accesses cost little time and memory.
#pragma once

#include <wavemma_model/places.hpp>

#include <sched.h>

#include <new>
#include <utility>

namespace wavemma::detail::model {

enum class use : std::uint8_t {
  read,
  volatile_read,
  atomic_read,
  write,
  volatile_write,
  atomic,
  atomic_bound,  // A minimum or the like, which a kernel may skip after a plain look.
  atomic_swap,   // It needs no earlier value, and its loop may start with a plain read.
  copying,       // An asynchronous copy, which may write at any time until its wait.
};

[[gnu::always_inline]] constexpr bool is_read(use kind) { return kind < use::write; }

struct record {
  /// In place of a lane: several lanes, or several waves, have stored this same value.
  static constexpr int lanes_agreed = 65;
  static constexpr int waves_agreed = 66;

  std::uint32_t group;  // 0 if there has been no access.
  std::uint32_t time;
  place where;
  std::uint8_t wave;
  std::uint8_t lane;
  use kind;
};

/// One bit for each byte of a page.
class byte_set {
 public:
  WAVEMMA_UNWATCHED void set(std::size_t first, std::size_t end) {
    for (; first < end; first = (first | 63U) + 1) words_[first / 64] |= bits(first, end);
  }
  [[nodiscard]] WAVEMMA_UNWATCHED bool any(std::size_t first, std::size_t end) const {
    for (; first < end; first = (first | 63U) + 1) {
      if ((words_[first / 64] & bits(first, end)) != 0) return true;
    }
    return false;
  }
  [[nodiscard]] WAVEMMA_UNWATCHED bool overlap(const byte_set& other) const {
    for (int i = 0; i < 16; ++i) {
      if ((words_[i] & other.words_[i]) != 0) return true;
    }
    return false;
  }

 private:
  /// Those of the word that holds `first`.
  [[gnu::always_inline]] static std::uint64_t bits(std::size_t first, std::size_t end) {
    const std::size_t count = end - first;
    return (count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1) << (first % 64);
  }

  std::uint64_t words_[16];
};

/// What one launch or copy read, or wrote, in a page; see queues.hpp.
struct queued_use {
  queued_use* next;
  std::uint32_t queue;
  std::uint32_t step;
  place where;
  use kind;
  byte_set bytes;
};

/// All zeros is a page that nobody has touched.
class shadow_page {
 public:
  static constexpr std::size_t size = 1024;

  /// Pages that have cells, so that they can be cleared without visiting the rest.
  class list {
   public:
    WAVEMMA_UNWATCHED void add(shadow_page& page) {
      page.next_ = __atomic_exchange_n(&first_, &page, __ATOMIC_RELAXED);
    }

    template <class Visit>
    void for_each(Visit visit) const {
      for (shadow_page* page = first_; page != nullptr; page = page->next_) visit(*page);
    }

    void forget_accesses() {
      while (first_ != nullptr) {
        shadow_page& page = *first_;
        std::free(page.writes_);
        std::free(page.reads_);
        std::free(std::exchange(page.before_, nullptr));
        page.writes_ = page.reads_ = nullptr;
        page.splits_ = 0;
        first_ = page.next_;
      }
    }

   private:
    shadow_page* first_ = nullptr;
  };

  /// One for each cell, or null.
  [[nodiscard, gnu::always_inline]] record* writes() const { return writes_; }
  /// Two for each cell, or null.
  [[nodiscard, gnu::always_inline]] record* reads() const { return reads_; }

  WAVEMMA_UNWATCHED void lock() {
    while (__atomic_exchange_n(&locked_, true, __ATOMIC_ACQUIRE)) sched_yield();
  }
  WAVEMMA_UNWATCHED void unlock() { __atomic_store_n(&locked_, false, __ATOMIC_RELEASE); }

  /// A cell has 2^shift bytes.
  [[nodiscard, gnu::always_inline]] unsigned shift() const { return 4 - splits_; }

  /// Makes room to record an access from `first` to `end`.
  [[gnu::always_inline]] void prepare(std::size_t first, std::size_t end, bool to_read,
                                      list& in_use) {
    while ((first | end) % (1U << shift()) != 0) split();
    record*& cells = to_read ? reads_ : writes_;
    if (cells != nullptr) return;
    if (reads_ == writes_) in_use.add(*this);
    cells = new_records((size >> shift()) * (to_read ? 2 : 1));
  }

  [[nodiscard, gnu::always_inline]] byte_set& written() { return written_; }

  /// Keeps the page's bytes, before the launch first writes any.
  [[gnu::cold]] WAVEMMA_UNWATCHED void keep(const char* first, std::size_t bytes) {
    before_ = static_cast<snapshot*>(std::malloc(sizeof(snapshot)));
    if (before_ == nullptr) throw std::bad_alloc();
    before_->first = first;
    before_->bytes = bytes < size ? bytes : size;
    __builtin_memcpy(before_->held, first, before_->bytes);
  }
  /// Since `keep`, if that was called.
  [[nodiscard]] WAVEMMA_UNWATCHED byte_set changed() const {
    byte_set all{};
    for (std::size_t i = 0; before_ != nullptr && i < before_->bytes; ++i) {
      if (before_->held[i] != before_->first[i]) all.set(i, i + 1);
    }
    return all;
  }

  [[nodiscard, gnu::always_inline]] queued_use* queued() const { return queued_; }
  queued_use* add_queued() { return queued_ = new queued_use{queued_, 0, 0, 0, {}, {}}; }

  static shadow_page* make(std::size_t bytes) {
    return static_cast<shadow_page*>(std::calloc((bytes / size) + 1, sizeof(shadow_page)));
  }
  WAVEMMA_UNWATCHED static void destroy(shadow_page* pages, std::size_t bytes) {
    for (std::size_t i = 0; pages != nullptr && i <= bytes / size; ++i) {
      for (queued_use* each = pages[i].queued_; each != nullptr;) {
        queued_use* const next = each->next;
        delete each;
        each = next;
      }
    }
    std::free(pages);
  }

 private:
  struct snapshot {
    const char* first;
    std::size_t bytes;
    char held[size];
  };

  static record* new_records(std::size_t count) {
    void* const memory = std::calloc(count, sizeof(record));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<record*>(memory);
  }

  WAVEMMA_UNWATCHED void split() {
    writes_ = doubled(writes_, 1);
    reads_ = doubled(reads_, 2);
    ++splits_;
  }

  [[nodiscard]] WAVEMMA_UNWATCHED record* doubled(record* old, std::size_t per_cell) const {
    if (old == nullptr) return nullptr;
    const std::size_t count = 2 * per_cell * (size >> shift());
    record* const fresh = new_records(count);
    for (std::size_t i = 0; i < count; ++i) {
      fresh[i] = old[(i / per_cell / 2 * per_cell) + (i % per_cell)];
    }
    std::free(old);
    return fresh;
  }

  record* writes_;
  record* reads_;
  shadow_page* next_;
  queued_use* queued_;
  snapshot* before_;
  byte_set written_;
  std::uint8_t splits_;
  bool locked_;
};

}  // namespace wavemma::detail::model
