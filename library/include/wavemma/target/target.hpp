// Which GPU this is. One function reads every name: the compiler's in a device pass, the one that
// the CPU model was built for, and the one that a device reports at run time.
#pragma once

#include <wavemma/numeric/format.hpp>
#include <wavemma/target/modes.hpp>

// From here on it is too late for <mma.h> to ask for NVIDIA's layouts.
#define WAVEMMA_LAYOUTS_CHOSEN

// These enclose kernels and the host code that launches them. A program's files may differ in
// their modes, and the linker must not take one's copy for another's.
#if defined(WAVEMMA_NVIDIA_LAYOUTS)
#define WAVEMMA_BEGIN_MODE inline namespace nvidia_layouts {
#define WAVEMMA_END_MODE }
#elif WAVEMMA_WARP32
#define WAVEMMA_BEGIN_MODE inline namespace warp32 {
#define WAVEMMA_END_MODE }
#else
#define WAVEMMA_BEGIN_MODE
#define WAVEMMA_END_MODE
#endif

namespace wavemma::detail {

/// GPUs with the same matrix instructions and wave size, a bit each so that rows can name sets.
using families = uint32_t;

namespace family {
inline constexpr families unknown = 0;
inline constexpr families vector_w64 = 1U << 0;  // AMD, with no matrix units.
inline constexpr families vector_w32 = 1U << 1;
inline constexpr families gfx908 = 1U << 2;
inline constexpr families gfx90a = 1U << 3;
inline constexpr families gfx9_4_generic = 1U << 4;
inline constexpr families gfx942 = 1U << 5;
inline constexpr families gfx950 = 1U << 6;
inline constexpr families gfx11_w32 = 1U << 7;
inline constexpr families gfx11_w64 = 1U << 8;
inline constexpr families gfx12_w32 = 1U << 9;
inline constexpr families gfx12_w64 = 1U << 10;
inline constexpr families gfx1250 = 1U << 11;
inline constexpr families sm_70 = 1U << 12;  // Everything before sm_80.
inline constexpr families sm_80 = 1U << 13;
inline constexpr families sm_86 = 1U << 14;
inline constexpr families sm_89 = 1U << 15;  // And sm_100 and later.
inline constexpr families sm_90 = 1U << 16;
inline constexpr families gfx117_w32 = 1U << 17;
inline constexpr families gfx117_w64 = 1U << 18;
inline constexpr families last = gfx117_w64;

inline constexpr families cdna1_2 = gfx908 | gfx90a;
inline constexpr families cdna2_3 = gfx90a | gfx9_4_generic | gfx942;
inline constexpr families cdna3_4 = gfx9_4_generic | gfx942 | gfx950;
inline constexpr families cdna = cdna1_2 | cdna3_4;
inline constexpr families gfx11 = gfx11_w32 | gfx11_w64;
// gfx1170 has gfx12's matrix instructions in a gfx11 core.
inline constexpr families gfx117 = gfx117_w32 | gfx117_w64;
inline constexpr families wmma12_w32 = gfx12_w32 | gfx117_w32;
inline constexpr families wmma12_w64 = gfx12_w64 | gfx117_w64;
inline constexpr families sm_89_up = sm_89 | sm_90;
inline constexpr families sm_80_up = sm_80 | sm_86 | sm_89_up;
inline constexpr families nvidia = sm_70 | sm_80_up;
inline constexpr families wave64 = vector_w64 | cdna | gfx11_w64 | wmma12_w64;
}  // namespace family

struct target {
  families isa = family::unknown;
  /// The most shared memory (LDS) that one workgroup can have.
  int shared_bytes = 64 * 1024;
  /// Whether it is sm_90a, with TMA and wgmma.
  bool has_tma = false;
  /// For an AMD GPU that is made to look like NVIDIA's, the family whose instructions multiply.
  families lender = family::unknown;

  [[nodiscard]] WAVEMMA_CONSTEXPR bool is(families set) const { return (isa & set) != 0; }
  [[nodiscard]] WAVEMMA_CONSTEXPR int wave_size() const { return is(family::wave64) ? 64 : 32; }
  [[nodiscard]] WAVEMMA_CONSTEXPR bool is_nvidia() const { return is(family::nvidia); }
  [[nodiscard]] WAVEMMA_CONSTEXPR bool borrows(families set = ~family::unknown) const {
    return (lender & set) != 0;
  }
  /// Whether it has the matrix instructions of one of these families.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool runs(families set) const { return is(set) || borrows(set); }
  [[nodiscard]] WAVEMMA_CONSTEXPR bool has_nvidia_layouts() const {
    return is_nvidia() || borrows();
  }
  /// Whether the matrix instructions read subnormals of this format as zero.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool flushes_subnormals(format f) const {
    return (f == format::f16 && runs(family::gfx90a)) ||
           (f == format::bf16 && runs(family::gfx90a | family::gfx11));
  }
  /// Whether the instructions that one wave issues keep only 13 bits of a sum of 8-bit floats.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool cuts_fp8_sums() const { return is(family::sm_89); }
  /// Whether the f64 matrix instruction is a fast way to multiply f32.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool has_fast_f64() const {
    return is(family::sm_80 | family::sm_90);
  }
  /// Whether f64 operands are best read from a tile in the order of `halved_k`.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool halves_f64_k() const { return is_nvidia(); }
  [[nodiscard]] WAVEMMA_CONSTEXPR bool multiplies_xf32() const {
    return is(family::gfx942 | family::sm_80_up);
  }
  /// Whether a kernel can start before the one ahead of it has ended.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool overlaps_launches() const { return is(family::sm_90); }
  /// Whether its vendor has TMA anywhere, which the host and every device pass agree on.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool vendor_has_tma() const { return is_nvidia(); }
  /// Whether a grid must have fewer than 2^32 threads.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool limits_grid_threads() const { return !is_nvidia(); }
  /// Whether a lane finds its index by counting the lanes below it.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool counts_lanes() const { return !is_nvidia(); }
  /// Whether a wide access must be aligned to its width.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool needs_alignment() const { return is_nvidia(); }
  /// Whether global memory can be reached at a scalar base plus a scalar and a vector offset.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool has_buffer_loads() const {
    return is(family::cdna | family::gfx11 | family::wmma12_w32 | family::wmma12_w64);
  }
  /// Whether offsets within a fragment have 32 bits, since 64 would cost registers in every loop.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool has_short_offsets() const { return !is_nvidia(); }
  /// Whether clang keeps 16-bit values in registers' halves, and so moves them one at a time.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool moves_halves() const {
    return is(family::gfx11 | family::gfx117);
  }
  /// The second launch bound for so many workgroups on a CU, or a WGP. AMD counts a SIMD's waves.
  /// Only on gfx12 is the count converted, as only there was a shape seen to gain by it.
  [[nodiscard]] WAVEMMA_CONSTEXPR int residency_bound(int threads, int workgroups) const {
    return is(family::gfx12_w32) ? workgroups * greater(threads / 128, 1) : workgroups;
  }
  /// Whether one instruction multiplies and adds two pairs of this 16-bit format.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool multiplies_pairs(format f) const {
    return is(family::sm_80_up) || (f == format::f16 && !is_nvidia());
  }
  /// The 8-bit float of which one instruction converts two to `float`, on AMD; or else f32.
  [[nodiscard]] WAVEMMA_CONSTEXPR format widens_pairs_of() const {
    if (is(family::gfx942)) return format::e4m3_fnuz;
    return is(family::gfx950 | family::gfx12_w32 | family::gfx12_w64) ? format::e4m3 : format::f32;
  }
  /// Whether one instruction rounds `float` to bf16.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool rounds_bf16() const {
    return is(family::sm_80_up | family::gfx950 | family::gfx1250);
  }
  /// On AMD, whether adding to a lane's 64-bit address is one instruction.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool adds_addresses_at_once() const {
    return is(family::cdna3_4 | family::gfx1250);
  }
  /// Whether a workgroup of 512 threads has two waves on each SIMD, which can take turns.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool can_stagger() const { return is(family::cdna); }
  /// Whether sums are stored so much faster by rows that a way through shared memory pays.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool stores_through_shared() const { return is(family::cdna); }
  /// Whether global memory can be copied to shared memory without passing through registers.
  [[nodiscard]] WAVEMMA_CONSTEXPR bool copies_async() const {
    return is(family::sm_80_up | family::gfx950);
  }
};

/// `capability` is 90 for sm_90, and `specific` is the "a" of sm_90a.
WAVEMMA_CONSTEXPR target nvidia_target(int capability, bool specific = false) {
  constexpr int kib = 1024;
  if (capability < 80) return {family::sm_70};
  if (capability == 80) return {family::sm_80, 163 * kib};
  if (capability < 89) return {family::sm_86, 99 * kib};
  if (capability == 90) return {family::sm_90, 227 * kib, specific};
  return {family::sm_89, (capability == 89 || capability >= 120 ? 99 : 227) * kib};
}

/// Whether `text` starts with `prefix`. The compiler's macros spell "-" as "_".
WAVEMMA_CONSTEXPR bool starts_with(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix && (*text != '_' || *prefix != '-')) return false;
  }
  return true;
}

/// What follows "sm_" in a name.
WAVEMMA_CONSTEXPR target parse_capability(const char* text) {
  int capability = 0;
  for (; *text >= '0' && *text <= '9'; ++text) capability = (10 * capability) + (*text - '0');
  return capability >= 50 ? nvidia_target(capability, *text == 'a') : target{};
}

/// Reads names such as "gfx942:xnack-", "gfx11-generic", "gfx1100-w64" and "sm_90a".
WAVEMMA_CONSTEXPR target parse_target(const char* name, bool wave64 = false) {
  if (starts_with(name, "sm_")) return parse_capability(name + 3);
  for (const char* rest = name; *rest != '\0'; ++rest) {
    wave64 = wave64 || starts_with(rest, "-w64");
  }
  if (starts_with(name, "gfx908")) return {family::gfx908};
  if (starts_with(name, "gfx90a")) return {family::gfx90a};
  if (starts_with(name, "gfx9-4-generic")) return {family::gfx9_4_generic};
  if (starts_with(name, "gfx94")) return {family::gfx942};
  if (starts_with(name, "gfx950")) return {family::gfx950, 160 * 1024};
  if (starts_with(name, "gfx125") || starts_with(name, "gfx12-5-generic")) {
    return {family::gfx1250, 320 * 1024};
  }
  if (starts_with(name, "gfx120") || starts_with(name, "gfx12-generic")) {
    return {wave64 ? family::gfx12_w64 : family::gfx12_w32};
  }
  if (starts_with(name, "gfx117") || starts_with(name, "gfx11-7-generic")) {
    return {wave64 ? family::gfx117_w64 : family::gfx117_w32};
  }
  if (starts_with(name, "gfx110") || starts_with(name, "gfx115") ||
      starts_with(name, "gfx11-generic")) {
    return {wave64 ? family::gfx11_w64 : family::gfx11_w32};
  }
  // Any other AMD GPU, one newer than this table too, gets vector code.
  if (starts_with(name, "gfx1")) return {wave64 ? family::vector_w64 : family::vector_w32};
  if (starts_with(name, "gfx")) return {family::vector_w64};
  return {};
}

/// The target of a device at run time, from its hipDeviceProp_t or cudaDeviceProp.
template <class Properties>
WAVEMMA_CONSTEXPR target target_of(const Properties& device) {
#if defined(WAVEMMA_CUDA)
  return nvidia_target((10 * device.major) + device.minor);
#else
  return parse_target(&device.gcnArchName[0], device.warpSize == 64);
#endif
}

/// The GPU being compiled for. A host pass runs no device code, so any one will do there.
WAVEMMA_CONSTEXPR target this_gpu() {
#if defined(WAVEMMA_MODEL)
  return parse_target(WAVEMMA_MODEL);
#elif defined(WAVEMMA_AMD_DEVICE) && defined(__SPIRV__)
  return {family::vector_w64};  // Refused in attributes.hpp; this keeps other errors away.
#elif defined(WAVEMMA_AMD_DEVICE)
  // No macro gives the wave size, but this builtin exists only in wave32.
  return parse_target(__amdgcn_processor__, !__has_builtin(__builtin_amdgcn_ballot_w32));
#elif defined(WAVEMMA_NVIDIA_DEVICE) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
  return nvidia_target(90, true);
#elif defined(WAVEMMA_NVIDIA_DEVICE)
  return nvidia_target(__CUDA_ARCH__ / 10);
#elif defined(WAVEMMA_CUDA)
  return nvidia_target(80);
#else
  return {family::gfx942};
#endif
}

#if defined(WAVEMMA_MODEL)
inline constexpr bool is_model = true;
#else
inline constexpr bool is_model = false;
#endif

/// That GPU as the source sees it; see modes.hpp. One that borrows is a plain GPU of 32 lanes, but
/// for its layouts and its matrix instructions.
WAVEMMA_CONSTEXPR target this_target() {
  constexpr target gpu = this_gpu();
  constexpr bool mirrored = assumes_32_lanes && gpu.wave_size() == 64;
#if defined(WAVEMMA_NVIDIA_LAYOUTS)
  constexpr bool borrows = !gpu.is_nvidia();
#else
  constexpr bool borrows = mirrored && !promises_elementwise;
#endif
  if (borrows) return {family::vector_w32, gpu.shared_bytes, false, gpu.isa};
  // Fibers are not in lockstep and so cannot mirror each other: a warp gets a 32-lane layout.
  return mirrored && is_model ? target{family::gfx12_w32, gpu.shared_bytes} : gpu;
}

static_assert(this_gpu().isa != family::unknown,
              "wavemma: unknown target. Name one like gfx942, gfx1100, gfx1201-w64 or sm_90.");

/// Lanes in a wave of the target being compiled for.
inline constexpr int lane_count = this_target().wave_size();

/// Whether this pass makes the code of kernels.
#if defined(WAVEMMA_AMD_DEVICE) || defined(WAVEMMA_NVIDIA_DEVICE) || defined(WAVEMMA_MODEL)
inline constexpr bool is_device_pass = true;
#else
inline constexpr bool is_device_pass = false;
#endif

/// Whether two lanes run each thread of the program; see mirror.hpp.
inline constexpr bool has_twins = assumes_32_lanes && this_gpu().wave_size() == 64;
/// Whether fragments then have different elements in the two, and waves more lanes than threads.
inline constexpr bool splits_twins = is_device_pass && has_twins && promises_elementwise;

}  // namespace wavemma::detail
