// Programs include this by habit. The driver API (cuInit and its kin) is not covered.
#pragma once

#include <cuda_runtime.h>
