// The record is true of NVIDIA's own header.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
// What NVIDIA's <mma.h> includes; that name could find ours.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/mma.h>

#include "slot_record.hpp"
