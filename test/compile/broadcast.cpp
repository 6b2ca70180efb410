// A shuffle whose source the compiler knows to be the same in all lanes.
#include <wavemma/wavemma.hpp>

extern "C" __global__ void __launch_bounds__(64) broadcast(int* values) {
  int& own = values[wavemma::lane_id()];
  own = wavemma::detail::shuffle(own, 0, 63);
}
