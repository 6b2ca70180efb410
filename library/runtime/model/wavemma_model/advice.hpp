// What each call site costs on the modelled GPU, printed as the program ends.
#pragma once

#include <wavemma/target/memory_rules.hpp>
#include <wavemma_model/race_detector.hpp>

#include <tuple>

namespace wavemma::detail::model {

class advice {
 public:
  struct totals {
    std::uint64_t calls = 0;
    int narrowest = 0;  // Bytes of one lane's access.
    int widest = 0;
    std::uint64_t lds_cycles = 0;
    std::uint64_t lds_conflicts = 0;  // The cycles that conflict-free accesses would not take.
    std::uint64_t bytes_used = 0;
    std::uint64_t bytes_fetched = 0;
    std::string multiply;
  };

  static void record_accesses(wave& w, lane_mask /*lanes*/) {
    const std::lock_guard lock(instance().mutex_);
    for (const bool shared : {true, false}) {
      std::vector<memory_access> all;
      std::copy_if(
          w.accesses.begin(), w.accesses.end(), std::back_inserter(all),
          [=](const memory_access& a) { return (shared_offset(a.address) >= 0) == shared; });
      if (all.empty()) continue;
      const operation& op = w.operation_of(0);
      totals& sum = instance().row(op.site, op.name, shared ? "shared" : "global");
      for (const memory_access& access : all) {
        sum.narrowest = sum.narrowest == 0 ? access.bytes : std::min(sum.narrowest, access.bytes);
        sum.widest = std::max(sum.widest, access.bytes);
      }
      shared ? count_conflicts(all, sum) : count_traffic(all, sum);
    }
    w.accesses.clear();
  }

  static void record_multiply(const char* instruction, bool native) {
    const std::lock_guard lock(instance().mutex_);
    instance().row(this_lane().call_place, this_lane().call_name, "").multiply =
        text("%s: %s", native ? "native" : "emulated", instruction);
  }

 private:
  static advice& instance() {
    static advice table;
    [[maybe_unused]] static const int registered = std::atexit([] { table.print(); });
    return table;
  }

  totals& row(const call_site& site, const char* call, const char* space) {
    totals& sum = rows_[{site.file, site.line, call, space}];
    ++sum.calls;
    return sum;
  }

  static std::size_t distinct(std::vector<std::uint64_t>& keys) {
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return keys.size();
  }

  /// A bank gives one word a cycle, to all the lanes of the phase that want it.
  static void count_conflicts(const std::vector<memory_access>& all, totals& sum) {
    std::map<std::tuple<int, int, int>, std::vector<std::uint64_t>> words_by_phase;
    for (const memory_access& access : all) {
      const bank_rule rule = bank_rule_of(this_target(), access.bytes, access.writes);
      auto& words = words_by_phase[{access.instruction, rule.banks, rule.phase(access.lane)}];
      const auto offset = static_cast<std::uint64_t>(shared_offset(access.address));
      for (std::uint64_t word = offset / 4; word * 4 < offset + access.bytes; ++word) {
        words.push_back(word);
      }
    }
    for (auto& [phase, words] : words_by_phase) {
      distinct(words);
      std::array<std::uint64_t, 64> per_bank{};
      for (const std::uint64_t word : words) ++per_bank.at(word % std::get<1>(phase));
      const std::uint64_t cycles = *std::max_element(per_bank.begin(), per_bank.end());
      sum.lds_cycles += cycles;
      sum.lds_conflicts += cycles - 1;
    }
  }

  /// Over the whole call, since the cache keeps a line from one instruction to the next.
  static void count_traffic(const std::vector<memory_access>& all, totals& sum) {
    constexpr std::uint64_t line = fetch_bytes(this_target());
    std::vector<std::uint64_t> keys;
    for (const memory_access& access : all) {
      for (int i = 0; i < access.bytes; ++i) {
        keys.push_back(reinterpret_cast<std::uintptr_t>(access.address + i));
      }
    }
    sum.bytes_used += distinct(keys);
    for (std::uint64_t& key : keys) key /= line;
    sum.bytes_fetched += line * distinct(keys);
  }

  static std::string describe(const totals& sum) {
    using count = unsigned long long;
    if (!sum.multiply.empty()) return sum.multiply;
    const std::string width = sum.narrowest == sum.widest
                                  ? text("%d", sum.widest)
                                  : text("%d to %d", sum.narrowest, sum.widest);
    return sum.lds_cycles != 0
               ? text("shared, %s bytes a lane: %llu cycles, %llu of them bank conflicts",
                      width.c_str(), count{sum.lds_cycles}, count{sum.lds_conflicts})
               : text("global, %s bytes a lane: %llu bytes used of %llu fetched", width.c_str(),
                      count{sum.bytes_used}, count{sum.bytes_fetched});
  }

  void print() const {
    int width = 0;
    for (const auto& [key, sum] : rows_) {
      width = std::max(width, static_cast<int>(std::get<0>(key).size()) + 5);
    }
    std::fprintf(stderr, "wavemma model: advice for %s\n%-*s %-18s %10s  %s\n", WAVEMMA_MODEL,
                 width, "place", "call", "wave calls", "cost");
    for (const auto& [key, sum] : rows_) {
      const auto& [file, line, call, space] = key;
      std::fprintf(stderr, "%-*s %-18s %10llu  %s\n", width, place({file.c_str(), line}).c_str(),
                   call.c_str(), static_cast<unsigned long long>(sum.calls), describe(sum).c_str());
    }
  }

  std::mutex mutex_;
  std::map<std::tuple<std::string, int, std::string, std::string>, totals> rows_;
};

}  // namespace wavemma::detail::model
