// What blockIdx needs of ROCm's device library, which older kits lack for the newest GPUs.
#pragma once

extern "C" inline __attribute__((device, always_inline)) __SIZE_TYPE__
__ockl_get_group_id(unsigned axis) {
  if (axis == 0) return __builtin_amdgcn_workgroup_id_x();
  return axis == 1 ? __builtin_amdgcn_workgroup_id_y() : __builtin_amdgcn_workgroup_id_z();
}
