// What each call site costs on the modelled GPU, printed as the program ends.
#pragma once

#include <wavemma/target/memory_rules.hpp>
#include <wavemma_model/race_detector.hpp>

#include <cinttypes>

namespace wavemma::detail::model {

class advice {
 public:
  static inline const bool is_wanted = settings().advice;

  [[gnu::cold]] static void record_accesses(wave& w, lane_mask /*lanes*/) {
    if (replay::of_this_thread().is_repeating()) w.accesses.clear();
    const std::lock_guard lock(mutex_);
    record(w, subject::shared);
    record(w, subject::global);
    w.accesses.clear();
  }

  [[gnu::cold]] static void record_multiply(const char* instruction, bool native) {
    if (replay::of_this_thread().is_repeating()) return;
    const std::lock_guard lock(mutex_);
    count_row(this_lane().call_place, this_lane().call_name,
              native ? subject::native : subject::emulated, instruction);
  }

 private:
  enum class subject : std::uint8_t { global, shared, native, emulated };

  struct row {
    call_site site;
    const char* call;
    subject about;
    const char* instruction;
    row* next;
    std::uint64_t count = 0;
    int narrowest = 16;  // Bytes of one lane's access.
    int widest = 0;
    std::uint64_t needed = 0;  // Cycles without conflicts, or bytes that some lane uses.
    std::uint64_t spent = 0;
  };

  using keys = std::vector<std::uint64_t>;

  /// The rows are kept in the order of printing.
  static row& count_row(call_site site, const char* call, subject about, const char* instruction) {
    if (rows_ == nullptr) std::atexit(print);
    row** link = &rows_;
    int order = -1;
    for (; *link != nullptr; link = &(*link)->next) {
      const row& other = **link;
      order = std::strcmp(other.site.file, site.file);
      if (order == 0) order = other.site.line - site.line;
      if (order == 0) order = static_cast<int>(other.about) - static_cast<int>(about);
      if (order == 0) order = std::strcmp(other.call, call);
      if (order == 0) order = std::strcmp(other.instruction, instruction);
      if (order >= 0) break;
    }
    if (order != 0) *link = new row{site, call, about, instruction, *link};
    ++(*link)->count;
    return **link;
  }

  // Not std::sort, which every program would pay to compile.
  static void sort(keys& all) {
    std::qsort(all.data(), all.size(), sizeof all[0], [](const void* a, const void* b) {
      const std::uint64_t x = *static_cast<const std::uint64_t*>(a);
      const std::uint64_t y = *static_cast<const std::uint64_t*>(b);
      return static_cast<int>(x > y) - static_cast<int>(x < y);
    });
  }

  static void record(const wave& w, subject space) {
    const operation& op = w.operation_of(0);
    row* sum = nullptr;
    keys all;
    for (const memory_access& access : w.accesses) {
      const long offset = shared_offset(access.address);
      if ((offset >= 0) != (space == subject::shared)) continue;
      if (sum == nullptr) sum = &count_row(op.site, op.name, space, "");
      sum->narrowest = std::min(sum->narrowest, access.bytes);
      sum->widest = std::max(sum->widest, access.bytes);
      if (offset >= 0) {
        add_words(access, static_cast<std::uint64_t>(offset), all);
      } else {
        all.push_back((reinterpret_cast<std::uintptr_t>(access.address) << 8U) + access.bytes);
      }
    }
    if (sum == nullptr) return;
    sort(all);
    (space == subject::shared ? count_cycles : count_traffic)(all, *sum);
  }

  /// From the top, a key has 24 bits of instruction, 8 of phase, 8 of bank and 24 of word.
  static void add_words(const memory_access& access, std::uint64_t offset, keys& all) {
    const bank_rule rule = bank_rule_of(this_target(), access.bytes, access.writes);
    const auto phase =
        (static_cast<std::uint64_t>(access.instruction) << 8U) + rule.phase(access.lane);
    for (std::uint64_t word = offset / 4; word * 4 < offset + access.bytes; ++word) {
      all.push_back((phase << 32U) + (word % rule.banks << 24U) + word);
    }
  }

  /// A bank gives one word a cycle, to all the lanes of the phase that want it.
  static void count_cycles(const keys& words, row& sum) {
    std::uint64_t in_bank = 0;
    std::uint64_t most = 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::uint64_t changed = i == 0 ? ~std::uint64_t{0} : words[i] ^ words[i - 1];
      if (changed >> 32U != 0) {
        ++sum.needed;
        most = 0;
      }
      if (changed >> 24U != 0) in_bank = 0;
      if (changed != 0 && ++in_bank > most) {
        ++most;
        ++sum.spent;
      }
    }
  }

  /// Over the whole call, since the cache keeps a line from one instruction to the next.
  static void count_traffic(const keys& runs, row& sum) {
    constexpr std::uint64_t line = fetch_bytes(this_target());
    const auto lines_below = [](std::uint64_t address) { return (address + line - 1) / line; };
    std::uint64_t covered = 0;
    for (const std::uint64_t run : runs) {
      const std::uint64_t first = run >> 8U;
      const std::uint64_t end = first + (run & 0xFFU);
      if (end <= covered) continue;
      sum.needed += end - std::max(first, covered);
      sum.spent += line * (lines_below(end) - std::max(first / line, lines_below(covered)));
      covered = end;
    }
  }

  static void print_cost(const row& sum) {
    if (sum.about == subject::native || sum.about == subject::emulated) {
      std::fprintf(stderr, "%s: %s\n", sum.about == subject::native ? "native" : "emulated",
                   sum.instruction);
      return;
    }
    std::fputs(sum.about == subject::shared ? "shared, " : "global, ", stderr);
    if (sum.narrowest != sum.widest) std::fprintf(stderr, "%d to ", sum.narrowest);
    std::fprintf(stderr, "%d bytes a lane: ", sum.widest);
    if (sum.about == subject::shared) {
      std::fprintf(stderr, "%" PRIu64 " cycles, %" PRIu64 " of them bank conflicts\n", sum.spent,
                   sum.spent - sum.needed);
    } else {
      std::fprintf(stderr, "%" PRIu64 " bytes used of %" PRIu64 " fetched\n", sum.needed,
                   sum.spent);
    }
  }

  [[gnu::cold]] static void print() {
    int width = 0;
    for (const row* each = rows_; each != nullptr; each = each->next) {
      width = std::max(width, std::snprintf(nullptr, 0, "%s:%d", each->site.file, each->site.line));
    }
    std::fprintf(stderr, "wavemma model: advice for %s\n%-*s  %-18s %8s  cost\n", WAVEMMA_MODEL,
                 width, "place", "call", "count");
    for (const row* each = rows_; each != nullptr; each = each->next) {
      const int printed = std::fprintf(stderr, "%s:%d", each->site.file, each->site.line);
      std::fprintf(stderr, "%*s  %-18s %8" PRIu64 "  ", width - printed, "", each->call,
                   each->count);
      print_cost(*each);
    }
    if (has_twins || this_target().borrows()) {
      std::fputs(
          "With 32-lane warps these counts are rough: the GPU's lanes are not the model's.\n",
          stderr);
    } else if (!this_target().is_nvidia()) {
      std::fputs("The counts follow AMD's published rules; none was checked on an AMD GPU.\n",
                 stderr);
    }
  }

  static inline std::mutex mutex_;
  static inline row* rows_ = nullptr;
};

}  // namespace wavemma::detail::model
