// HIP for the CPU model. A kernel is an ordinary function, run once for each lane.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/detail/amd_builtins.hpp>
#include <hip/detail/atomics.hpp>
#include <hip/detail/collectives.hpp>
#include <hip/detail/launch.hpp>
#include <hip/detail/math.hpp>
#include <wavemma_model/async_copy.hpp>
#include <wavemma_model/registers.hpp>

#include "../../hip_on_cuda/hip/detail/launch_macros.hpp"
#include "../../hip_on_cuda/hip/detail/std_math.hpp"

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
