// Device code can use these parts of the host's standard library as they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std = ::std;  // NOLINT(misc-unused-alias-decls): programs use it.
}  // namespace cuda
