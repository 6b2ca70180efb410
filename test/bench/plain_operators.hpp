// The other operators for the fake device, computed from a call's memory alone.
#pragma once

#include "host/device.hpp"

namespace wavemma::bench {

/// Rounds where a kernel does, and sums attention in f32.
void plain_operator(const operator_call& call);

double element_of(const operator_call& call, slot which, size_t index);
void set_element(const operator_call& call, slot which, size_t index, double value);

}  // namespace wavemma::bench
