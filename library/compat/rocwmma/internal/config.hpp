// rocWMMA's macros and constants. The CPU model counts as a device pass for its target.
#pragma once

#include <wavemma/target/target.hpp>

// NOLINTBEGIN(cppcoreguidelines-macro-to-enum): programs read these in #if.

// The AMD target's name, read as a hexadecimal number.
#if defined(WAVEMMA_MODEL_GFX)
#define WAVEMMA_GFX WAVEMMA_MODEL_GFX
#elif defined(__gfx908__)
#define WAVEMMA_GFX 0x908
#elif defined(__gfx90a__)
#define WAVEMMA_GFX 0x90A
#elif defined(__gfx940__)
#define WAVEMMA_GFX 0x940
#elif defined(__gfx941__)
#define WAVEMMA_GFX 0x941
#elif defined(__gfx942__)
#define WAVEMMA_GFX 0x942
#elif defined(__gfx950__)
#define WAVEMMA_GFX 0x950
#elif defined(__gfx1100__)
#define WAVEMMA_GFX 0x1100
#elif defined(__gfx1101__)
#define WAVEMMA_GFX 0x1101
#elif defined(__gfx1102__)
#define WAVEMMA_GFX 0x1102
#elif defined(__gfx1103__)
#define WAVEMMA_GFX 0x1103
#elif defined(__gfx1150__)
#define WAVEMMA_GFX 0x1150
#elif defined(__gfx1151__)
#define WAVEMMA_GFX 0x1151
#elif defined(__gfx1152__)
#define WAVEMMA_GFX 0x1152
#elif defined(__gfx1153__)
#define WAVEMMA_GFX 0x1153
#elif defined(__gfx1170__)
#define WAVEMMA_GFX 0x1170
#elif defined(__gfx1171__)
#define WAVEMMA_GFX 0x1171
#elif defined(__gfx1200__)
#define WAVEMMA_GFX 0x1200
#elif defined(__gfx1201__)
#define WAVEMMA_GFX 0x1201
#elif defined(__gfx1250__)
#define WAVEMMA_GFX 0x1250
#else
#define WAVEMMA_GFX 0
#endif

#define ROCWMMA_ARCH_GFX908 (WAVEMMA_GFX == 0x908)
#define ROCWMMA_ARCH_GFX90A (WAVEMMA_GFX == 0x90A)
#define ROCWMMA_ARCH_GFX940 (WAVEMMA_GFX == 0x940)
#define ROCWMMA_ARCH_GFX941 (WAVEMMA_GFX == 0x941)
#define ROCWMMA_ARCH_GFX942 (WAVEMMA_GFX == 0x942)
#define ROCWMMA_ARCH_GFX950 (WAVEMMA_GFX == 0x950)
#define ROCWMMA_ARCH_GFX1100 (WAVEMMA_GFX == 0x1100)
#define ROCWMMA_ARCH_GFX1101 (WAVEMMA_GFX == 0x1101)
#define ROCWMMA_ARCH_GFX1102 (WAVEMMA_GFX == 0x1102)
#define ROCWMMA_ARCH_GFX1103 (WAVEMMA_GFX == 0x1103)
#define ROCWMMA_ARCH_GFX1150 (WAVEMMA_GFX == 0x1150)
#define ROCWMMA_ARCH_GFX1151 (WAVEMMA_GFX == 0x1151)
#define ROCWMMA_ARCH_GFX1152 (WAVEMMA_GFX == 0x1152)
#define ROCWMMA_ARCH_GFX1153 (WAVEMMA_GFX == 0x1153)
#define ROCWMMA_ARCH_GFX1170 (WAVEMMA_GFX == 0x1170)
#define ROCWMMA_ARCH_GFX1171 (WAVEMMA_GFX == 0x1171)
#define ROCWMMA_ARCH_GFX1200 (WAVEMMA_GFX == 0x1200)
#define ROCWMMA_ARCH_GFX1201 (WAVEMMA_GFX == 0x1201)
#define ROCWMMA_ARCH_GFX1250 (WAVEMMA_GFX == 0x1250)
#define ROCWMMA_ARCH_GFX94X (WAVEMMA_GFX >> 4 == 0x94)
#define ROCWMMA_ARCH_GFX9 (WAVEMMA_GFX >> 8 == 0x9)
#define ROCWMMA_ARCH_GFX11 (WAVEMMA_GFX >> 8 == 0x11)
#define ROCWMMA_ARCH_GFX12 (WAVEMMA_GFX >> 8 == 0x12)

#if defined(WAVEMMA_AMD_DEVICE) || defined(WAVEMMA_NVIDIA_DEVICE) || defined(WAVEMMA_MODEL)
#define ROCWMMA_ARCH_HOST 0
#define ROCWMMA_DEVICE_COMPILE 1
#else
#define ROCWMMA_ARCH_HOST 1
#define ROCWMMA_DEVICE_COMPILE 0
#endif

#if defined(WAVEMMA_WARP32) && WAVEMMA_WARP32
#define ROCWMMA_WAVE64_MODE 0
#elif defined(WAVEMMA_AMD_DEVICE)
#if __has_builtin(__builtin_amdgcn_ballot_w32)
#define ROCWMMA_WAVE64_MODE 0
#else
#define ROCWMMA_WAVE64_MODE 1
#endif
#elif defined(WAVEMMA_MODEL_WAVE64)
#define ROCWMMA_WAVE64_MODE 1
#else
#define ROCWMMA_WAVE64_MODE 0
#endif
#define ROCWMMA_WAVE32_MODE (ROCWMMA_DEVICE_COMPILE && !ROCWMMA_WAVE64_MODE)

// Programs choose their paths by these, so they keep rocWMMA's values, though more works here.
#define ROCWMMA_BLOCK_DIM_16_SUPPORTED 1
#define ROCWMMA_BLOCK_DIM_32_SUPPORTED (ROCWMMA_ARCH_GFX9 || ROCWMMA_ARCH_HOST)
#define ROCWMMA_FP8 (ROCWMMA_ARCH_GFX950 || ROCWMMA_ARCH_GFX12 || ROCWMMA_ARCH_HOST)
#define ROCWMMA_FP8_FNUZ (ROCWMMA_ARCH_GFX94X || ROCWMMA_ARCH_HOST)

#if defined(HIP_NO_HALF)
#define ROCWMMA_NO_HALF 1
#else
#define ROCWMMA_NO_HALF 0
#endif
// NOLINTEND(cppcoreguidelines-macro-to-enum)

#define ROCWMMA_DEVICE __device__
#define ROCWMMA_HOST __host__
#define ROCWMMA_HOST_DEVICE __host__ __device__
#define ROCWMMA_KERNEL __global__
#define ROCWMMA_INLINE __forceinline__

namespace rocwmma {

using wavemma::uint32_t;

struct Constants {
  static constexpr uint32_t AMDGCN_WAVE_SIZE_32 = 32;
  static constexpr uint32_t AMDGCN_WAVE_SIZE_64 = 64;
  /// Threads in a wave, as `threadIdx` counts them.
#if defined(WAVEMMA_WARP32) && WAVEMMA_WARP32
  static constexpr uint32_t AMDGCN_WAVE_SIZE = 32;
#else
  static constexpr uint32_t AMDGCN_WAVE_SIZE = wavemma::detail::lane_count;
#endif

  static constexpr uint32_t AMDGCN_CURRENT_ARCH_ID = WAVEMMA_GFX;
  static constexpr uint32_t AMDGCN_ARCH_ID_NONE = 0;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX908 = 0x908;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX90A = 0x90A;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX940 = 0x940;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX941 = 0x941;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX942 = 0x942;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX950 = 0x950;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1100 = 0x1100;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1101 = 0x1101;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1102 = 0x1102;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1103 = 0x1103;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1150 = 0x1150;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1151 = 0x1151;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1152 = 0x1152;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1153 = 0x1153;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1170 = 0x1170;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1171 = 0x1171;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1200 = 0x1200;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1201 = 0x1201;
  static constexpr uint32_t AMDGCN_ARCH_ID_GFX1250 = 0x1250;

  static constexpr uint32_t AMDGCN_LDS_MAX_SIZE_BYTES = 65536;
  static constexpr uint32_t AMDGCN_CACHE_LINE_SIZE_BYTES = 64;
  static constexpr uint32_t AMDGCN_DWORD_SIZE_BYTES = 4;
  static constexpr uint32_t AMDGCN_REGISTER_ELEMENT_SIZE_BYTES = 4;
  static constexpr uint32_t AMDGCN_REGISTER_SIZE_BYTES = 4 * AMDGCN_WAVE_SIZE;
};

}  // namespace rocwmma
