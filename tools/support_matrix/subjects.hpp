// The rows and columns of the support matrix. What is in its cells comes from the library.
#pragma once

#include <wavemma/numeric/format.hpp>

#include <string>
#include <vector>

namespace support {

using wavemma::detail::format;

struct gpu_family {
  std::string title;
  /// How its cells were checked.
  std::string checked;
  /// All must give the same cells.
  std::vector<std::string> targets;
};

inline std::vector<gpu_family> gpu_families() {
  const std::string emulator = "emulator";
  const std::string model = "model";
  return {
      {"gfx908", emulator, {"gfx908"}},
      {"gfx90a", emulator, {"gfx90a"}},
      {"gfx942", emulator, {"gfx942"}},
      {"gfx950", emulator, {"gfx950"}},
      {"gfx9-4", model, {"gfx9-4-generic"}},
      {"gfx11",
       emulator + ", in both wave sizes",
       {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153",
        "gfx11-generic", "gfx1100-w64"}},
      {"gfx117",
       "model; its code, built by clang 23, has only been read",
       {"gfx1170", "gfx1171", "gfx1172", "gfx11-7-generic", "gfx1170-w64"}},
      {"gfx12",
       emulator + ", in both wave sizes",
       {"gfx1200", "gfx1201", "gfx12-generic", "gfx1201-w64"}},
      {"gfx1250", model, {"gfx1250", "gfx1251"}},
      {"sm_80", model + "; on hardware only as PTX on an H100", {"sm_80"}},
      {"sm_86", "compile only; its instructions are sm_80's", {"sm_86", "sm_87"}},
      {"sm_89",
       model + "; on hardware only as PTX on an H100. From sm_100 on, compile only",
       {"sm_89", "sm_100", "sm_120"}},
      {"sm_90", "hardware (H100)", {"sm_90", "sm_90a"}},
      {"Others",
       model,
       {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c", "gfx9-generic", "gfx1030",
        "sm_75"}},
  };
}

struct combination {
  format a;
  format b;
  format sum;
  bool scaled = false;
};

/// Every operand type, with one example of each kind of mixed pair.
inline std::vector<combination> combinations() {
  using f = format;
  return {
      {f::f64, f::f64, f::f64},
      {f::f32, f::f32, f::f32},
      {f::xf32, f::xf32, f::f32},
      {f::f16, f::f16, f::f32},
      {f::f16, f::f16, f::f16},
      {f::bf16, f::bf16, f::f32},
      {f::bf16, f::bf16, f::bf16},
      {f::e4m3, f::e4m3, f::f32},
      {f::e5m2, f::e5m2, f::f32},
      {f::e4m3, f::e5m2, f::f32},
      {f::e4m3, f::e4m3, f::f16},
      {f::e4m3_fnuz, f::e4m3_fnuz, f::f32},
      {f::e5m2_fnuz, f::e5m2_fnuz, f::f32},
      {f::e4m3_fnuz, f::e5m2_fnuz, f::f32},
      {f::e2m3, f::e2m3, f::f32},
      {f::e3m2, f::e3m2, f::f32},
      {f::e2m1, f::e2m1, f::f32},
      {f::e4m3, f::e4m3, f::f32, true},
      {f::e2m3, f::e2m3, f::f32, true},
      {f::e2m1, f::e2m1, f::f32, true},
      {f::e4m3, f::e2m1, f::f32, true},
      {f::i8, f::i8, f::i32},
      {f::u8, f::u8, f::i32},
      {f::i8, f::u8, f::i32},
      {f::i4, f::i4, f::i32},
      {f::u4, f::u4, f::i32},
      {f::i4, f::u4, f::i32},
      {f::b1, f::b1, f::i32},
  };
}

}  // namespace support
