// Sets aside macros that programs often define and that break our headers or the vendors', until
// restore_macros.hpp. Neither has an include guard.
#include <wavemma/support/hide_macros.hpp>
#if !defined(__CUDACC_RTC__)  // NVRTC cannot bring a macro back.
#pragma push_macro("__shfl_sync")
#pragma push_macro("__shfl_up_sync")
#pragma push_macro("__shfl_down_sync")
#pragma push_macro("__shfl_xor_sync")
#undef __shfl_sync
#undef __shfl_up_sync
#undef __shfl_down_sync
#undef __shfl_xor_sync
#endif
