// The forms in which a layout is shown.
#pragma once

#include <string>

#include "fragment_map.hpp"

namespace wavemma::picture {

/// The matrix for a terminal, with the lane and element that own each entry.
std::string to_table(const fragment_map& map);

/// A line for each element of each lane.
std::string to_csv(const fragment_map& map);

/// The matrix coloured by lane, above the wave's lanes and one lane's registers.
std::string to_svg(const fragment_map& map);

}  // namespace wavemma::picture
