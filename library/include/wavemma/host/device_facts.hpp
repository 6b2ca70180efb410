// What the host must know of a GPU to plan its work.
#pragma once

#include <wavemma/target/target.hpp>

#include <string>

namespace wavemma::detail {

struct device_facts {
  int id = 0;
  std::string name;
  /// Such as "gfx942" or "sm_90".
  std::string architecture;
  /// What its code was compiled for, with the shared memory that the device has.
  target code;
  int compute_units = 1;
};

}  // namespace wavemma::detail
