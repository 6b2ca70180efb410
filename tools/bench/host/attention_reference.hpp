// What sampled rows of attention's results should be, and how far from that a right one may land.
#pragma once

#include "reference.hpp"

namespace wavemma::bench {

/// The results on the host. Slots that hold none may be null.
using result_arrays = std::array<const std::byte*, slot_count>;

/// Every element must be finite, and the sampled rows right. The gradients are held to the O and
/// the log-sum-exp among the results, which were the backward call's inputs, and are checked first.
verdict check_attention(const problem& p, const operands& inputs, const result_arrays& results);

}  // namespace wavemma::bench
