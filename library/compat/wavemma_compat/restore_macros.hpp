// Undoes hide_macros.hpp.
#if !defined(__CUDACC_RTC__)
#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("M")
#pragma pop_macro("N")
#pragma pop_macro("K")
#pragma pop_macro("__shfl_sync")
#pragma pop_macro("__shfl_up_sync")
#pragma pop_macro("__shfl_down_sync")
#pragma pop_macro("__shfl_xor_sync")
#endif
