// HIP's host API for the CPU model. Every call has finished when it returns.
#pragma once

#include <hip/hip_vector_types.h>
#include <hip/hip_version.h>
#include <hip/detail/compiler_macros.hpp>
#include <hip/detail/device.hpp>
#include <hip/detail/kernels.hpp>
#include <hip/detail/memory.hpp>
#include <hip/detail/qualifiers.hpp>
#include <hip/detail/streams.hpp>
