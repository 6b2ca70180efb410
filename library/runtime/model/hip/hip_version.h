// The header for nvcc needs nothing of CUDA, so the model shares it.
#pragma once

#include "../../hip_on_cuda/hip/hip_version.h"
