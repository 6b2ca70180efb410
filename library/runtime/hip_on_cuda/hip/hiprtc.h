// hipRTC's names for NVRTC. Link with -lnvrtc.
#pragma once

#include <nvrtc.h>

#define hiprtcResult nvrtcResult
#define HIPRTC_SUCCESS NVRTC_SUCCESS
#define HIPRTC_ERROR_COMPILATION NVRTC_ERROR_COMPILATION
#define HIPRTC_ERROR_INVALID_OPTION NVRTC_ERROR_INVALID_OPTION
#define hiprtcGetErrorString nvrtcGetErrorString
#define hiprtcVersion nvrtcVersion

#define hiprtcProgram nvrtcProgram
#define hiprtcCreateProgram nvrtcCreateProgram
#define hiprtcDestroyProgram nvrtcDestroyProgram
#define hiprtcCompileProgram nvrtcCompileProgram
#define hiprtcGetProgramLogSize nvrtcGetProgramLogSize
#define hiprtcGetProgramLog nvrtcGetProgramLog
#define hiprtcAddNameExpression nvrtcAddNameExpression
#define hiprtcGetLoweredName nvrtcGetLoweredName

// Machine code, as on AMD. A driver that is older than NVRTC could not load PTX.
#define hiprtcGetCodeSize nvrtcGetCUBINSize
#define hiprtcGetCode nvrtcGetCUBIN
