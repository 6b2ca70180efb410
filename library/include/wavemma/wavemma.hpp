// wavemma: matrix fragments for a wave, and tiles for a workgroup, on AMD, NVIDIA and a CPU model.
#pragma once

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

#include <wavemma/support/attributes.hpp>
#include <wavemma/version.hpp>

// Run-time compilers have these built in, and no headers.
#if (defined(__HIP__) && !defined(__HIPCC_RTC__)) || defined(WAVEMMA_MODEL)
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#elif defined(WAVEMMA_CUDA) && !defined(__CUDACC_RTC__)
#include <cuda_fp16.h>
#endif

#include <wavemma/fragment/arithmetic.hpp>
#include <wavemma/fragment/cast.hpp>
#include <wavemma/fragment/combine.hpp>
#include <wavemma/fragment/compressed.hpp>
#include <wavemma/fragment/elements.hpp>
#include <wavemma/fragment/fragment.hpp>
#include <wavemma/fragment/load_store.hpp>
#include <wavemma/fragment/mma.hpp>
#include <wavemma/fragment/online_softmax.hpp>
#include <wavemma/fragment/scaled_mma.hpp>
#include <wavemma/fragment/sparse_mma.hpp>
#include <wavemma/fragment/support.hpp>
#include <wavemma/fragment/vector.hpp>
#include <wavemma/fragment/wave.hpp>
#include <wavemma/target/kernel.hpp>
#include <wavemma/tile/dense_schedule.hpp>
#include <wavemma/tile/group_product.hpp>
#include <wavemma/tile/grouped_schedule.hpp>
#include <wavemma/tile/job.hpp>
#include <wavemma/tile/join.hpp>
#include <wavemma/tile/last_writer.hpp>
#include <wavemma/tile/pipeline.hpp>
#include <wavemma/tile/tile_copy.hpp>
#include <wavemma/tile/tile_stream.hpp>
#include <wavemma/tile/tile_writer.hpp>

// clang-format off
#include <wavemma/support/restore_macros.hpp>
// clang-format on
