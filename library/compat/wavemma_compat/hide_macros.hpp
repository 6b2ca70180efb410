// Sets aside macros that programs often define and that break our headers or the vendors', until
// restore_macros.hpp. Neither has an include guard.
#if !defined(__CUDACC_RTC__)  // NVRTC cannot bring a macro back.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("M")
#pragma push_macro("N")
#pragma push_macro("K")
#pragma push_macro("__shfl_sync")
#pragma push_macro("__shfl_up_sync")
#pragma push_macro("__shfl_down_sync")
#pragma push_macro("__shfl_xor_sync")
#undef min
#undef max
#undef M
#undef N
#undef K
#undef __shfl_sync
#undef __shfl_up_sync
#undef __shfl_down_sync
#undef __shfl_xor_sync
#endif
