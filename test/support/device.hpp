// The device as host-only test code sees it. device.cpp is compiled for each back end.
#pragma once

#include <wavemma/target/target.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace test {

struct device_info {
  wavemma::detail::target target;
  bool is_model = false;
  std::size_t free_bytes = 0;
};

const device_info& device();

/// How far a float sum of `terms` small whole numbers may be from the exact one: gfx11's matrix
/// units add up to a last place for each term, and all others nothing.
inline double slack_of_sum(int terms, double largest_sum) {
  const bool inexact = !device().is_model && device().target.is(wavemma::detail::family::gfx11);
  return inexact ? (terms + 1) * 0x1p-23 * largest_sum : 0;
}

/// Each of these fails the test on an error.
std::shared_ptr<unsigned char> allocate(std::size_t bytes);
void copy(void* to, const void* from, std::size_t bytes);
void finish_kernel();

/// A copy of a vector in device memory.
template <class T>
class device_vector {
 public:
  explicit device_vector(const std::vector<T>& values)
      : count_(values.size()), memory_(allocate(count_ * sizeof(T))) {
    copy(data(), values.data(), count_ * sizeof(T));
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(count_);
    copy(values.data(), data(), count_ * sizeof(T));
    return values;
  }

 private:
  std::size_t count_;
  std::shared_ptr<unsigned char> memory_;
};

}  // namespace test
