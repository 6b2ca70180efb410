// Undoes hide_macros.hpp.
#include <wavemma/support/restore_macros.hpp>
#if !defined(__CUDACC_RTC__)
#pragma pop_macro("__shfl_sync")
#pragma pop_macro("__shfl_up_sync")
#pragma pop_macro("__shfl_down_sync")
#pragma pop_macro("__shfl_xor_sync")
#endif
