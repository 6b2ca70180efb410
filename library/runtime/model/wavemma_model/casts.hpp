// A GPU saturates a float that does not fit an integer, and turns NaN into 0. The host's compiler
// cannot be made to, so the model reports the casts whose result would differ.
#pragma once

#include <wavemma/numeric/coding.hpp>
#include <wavemma_model/flags.hpp>
#include <wavemma_model/replay.hpp>

namespace wavemma::detail::model {

/// UndefinedBehaviorSanitizer's description of a cast.
struct cast_facts {
  struct type {
    std::uint16_t kind;
    std::uint16_t
        size;  // A float's bits; or twice the log of an integer's, plus 1 if it is signed.
  };
  const char* file;
  std::uint32_t line, column;
  const type* from;
  const type* to;
};

/// `bits` are those of a value that is outside the integer's range.
[[gnu::cold]] inline void check_cast(const cast_facts& cast, std::uint64_t bits) {
  if (!in_kernel_code() || !this_workgroup().checks()) return;
  double value = 0;
  fault found{{cast.file, static_cast<int>(cast.line)}, {}};
  {
    const own_accesses own;
    // Other runs decide whether a value from unwritten memory matters.
    if (replay::of_this_thread().may_have_made_up_values()) return;
    const auto low = static_cast<std::uint32_t>(bits);
    if (cast.from->size == 16) value = decode_float<format::f16>(low & 0xFFFFU);
    if (cast.from->size == 32) value = bit_cast<float>(low);
    if (cast.from->size == 64) value = bit_cast<double>(bits);
    const bool is_signed = cast.to->size % 2 != 0;
    const bool is_narrow = cast.to->size / 2 < 5;
    // Both give the least integer, and both make a narrow one from the low bits of an int.
    if (value < 0 ? is_signed : is_narrow && value < 0x1p31) return;
    if (!places::is_users(cast.file)) return;
    found.problem = text("a cast of %g overflows its integer type", value);
    found.cure = "A GPU saturates it, and this CPU does not. Clamp it, or call __float2int_rz.";
  }
  fail(found);
}

}  // namespace wavemma::detail::model
