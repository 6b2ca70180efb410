// Places in global memory with the bytes that they held, so that those can be put back.
#pragma once

#include <wavemma_model/report.hpp>
#include <wavemma_model/unwatched.hpp>

namespace wavemma::detail::model {

class journal {
 public:
  /// In entries, of up to 16 bytes each.
  static constexpr std::size_t usual_size = 1U << 17U;

  /// Its pages cost nothing until they are used.
  explicit journal(std::size_t size = usual_size)
      : all_(static_cast<entry*>(std::calloc(size, sizeof(entry)))), size_(size) {}
  journal(const journal&) = delete;
  journal(journal&&) = delete;
  journal& operator=(const journal&) = delete;
  journal& operator=(journal&&) = delete;
  ~journal() { std::free(all_); }

  void clear() { count_ = 0; }

  /// False if there is no room.
  WAVEMMA_UNWATCHED bool keep(const char* first, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += sizeof(entry::held)) {
      if (count_ == size_) return false;
      entry& each = all_[count_++];
      each.address = const_cast<char*>(first) + at;
      each.bytes = bytes - at < sizeof each.held ? bytes - at : sizeof each.held;
      __builtin_memcpy(each.held, each.address, each.bytes);
    }
    return true;
  }

  /// If the last entry is for this address, gives it other bytes, or with null drops it.
  WAVEMMA_UNWATCHED void correct(const void* address, const void* held) {
    if (count_ == 0 || all_[count_ - 1].address != address) return;
    if (held == nullptr) --count_;
    if (held != nullptr) __builtin_memcpy(all_[count_ - 1].held, held, all_[count_ - 1].bytes);
  }

  /// Keeps what the other's places hold now.
  [[gnu::cold]] WAVEMMA_UNWATCHED void keep(const journal& other) {
    for (std::size_t i = 0; i < other.count_; ++i) keep(other.all_[i].address, other.all_[i].bytes);
  }

  [[gnu::cold]] void put_back() {
    const own_accesses own;
    while (count_ != 0) {
      const entry& each = all_[--count_];
      std::memcpy(each.address, each.held, each.bytes);
    }
  }

  [[gnu::cold]] void fill(char byte) const {
    const own_accesses own;
    for (std::size_t i = 0; i < count_; ++i) std::memset(all_[i].address, byte, all_[i].bytes);
  }

  /// Of the places and what they hold now, in any order.
  [[nodiscard, gnu::cold]] std::uint64_t digest() const {
    const own_accesses own;
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      const entry& each = all_[i];
      sum += mixed(mixed(0, static_cast<const void*>(&each.address), sizeof each.address),
                   each.address, each.bytes);
    }
    return sum;
  }

 private:
  struct entry {
    char* address;
    std::size_t bytes;
    char held[16];
  };

  entry* all_;
  std::size_t size_;
  std::size_t count_ = 0;
};

}  // namespace wavemma::detail::model
