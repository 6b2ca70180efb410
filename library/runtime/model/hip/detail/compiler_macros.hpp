// The HIP compiler's macros. Those of its device pass are left out of the host's reading of a
// source, so a function that tests one takes the side on which it is called.
#pragma once

#ifndef __HIPCC__
#define __HIPCC__ 1
#endif

#if !defined(WAVEMMA_MODEL_HOST_PASS)
#define __HIP_DEVICE_COMPILE__ 1

#if !defined(WAVEMMA_MODEL_GFX)
#elif WAVEMMA_MODEL_GFX == 0x900
#define __gfx900__ 1
#elif WAVEMMA_MODEL_GFX == 0x906
#define __gfx906__ 1
#elif WAVEMMA_MODEL_GFX == 0x908
#define __gfx908__ 1
#elif WAVEMMA_MODEL_GFX == 0x90a
#define __gfx90a__ 1
#elif WAVEMMA_MODEL_GFX == 0x940
#define __gfx940__ 1
#elif WAVEMMA_MODEL_GFX == 0x941
#define __gfx941__ 1
#elif WAVEMMA_MODEL_GFX == 0x942
#define __gfx942__ 1
#elif WAVEMMA_MODEL_GFX == 0x950
#define __gfx950__ 1
#elif WAVEMMA_MODEL_GFX == 0x1030
#define __gfx1030__ 1
#elif WAVEMMA_MODEL_GFX == 0x1100
#define __gfx1100__ 1
#elif WAVEMMA_MODEL_GFX == 0x1101
#define __gfx1101__ 1
#elif WAVEMMA_MODEL_GFX == 0x1102
#define __gfx1102__ 1
#elif WAVEMMA_MODEL_GFX == 0x1103
#define __gfx1103__ 1
#elif WAVEMMA_MODEL_GFX == 0x1150
#define __gfx1150__ 1
#elif WAVEMMA_MODEL_GFX == 0x1151
#define __gfx1151__ 1
#elif WAVEMMA_MODEL_GFX == 0x1152
#define __gfx1152__ 1
#elif WAVEMMA_MODEL_GFX == 0x1153
#define __gfx1153__ 1
#elif WAVEMMA_MODEL_GFX == 0x1170
#define __gfx1170__ 1
#elif WAVEMMA_MODEL_GFX == 0x1171
#define __gfx1171__ 1
#elif WAVEMMA_MODEL_GFX == 0x1200
#define __gfx1200__ 1
#elif WAVEMMA_MODEL_GFX == 0x1201
#define __gfx1201__ 1
#elif WAVEMMA_MODEL_GFX == 0x1250
#define __gfx1250__ 1
#elif WAVEMMA_MODEL_GFX == 0x1251
#define __gfx1251__ 1
#endif

#if !defined(WAVEMMA_MODEL_GFX)
#elif WAVEMMA_MODEL_GFX >> 8 == 0x9
#define __GFX9__ 1
#elif WAVEMMA_MODEL_GFX >> 8 == 0x10
#define __GFX10__ 1
#elif WAVEMMA_MODEL_GFX >> 8 == 0x11
#define __GFX11__ 1
#elif WAVEMMA_MODEL_GFX >> 8 == 0x12
#define __GFX12__ 1
#endif
#endif
