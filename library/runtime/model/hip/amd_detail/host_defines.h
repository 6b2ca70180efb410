// Some programs name this part of AMD's HIP directly.
#pragma once

#include <hip/hip_runtime.h>
