// Runs the extension's kernel with no PyTorch, so on the CPU model too.
#include "../sample.hpp"
#include "linear_gelu.hpp"

template <class T>
void run(const std::string& name, int m, int n, int k, double tolerance) {
  const sample::matrix<T> x(m, k, 1);
  const sample::matrix<T> w(n, k, 1);
  const sample::matrix<T> bias(1, n, 1);
  sample::matrix<T> y(m, n);
  const char* const error =
      sample::launch({std::is_same_v<T, wavemma::bfloat16_t>, m, n, k, x.data(), w.data(),
                      bias.data(), y.data(), nullptr, nullptr, 0});
  if (error != nullptr) sample::fail(name + ": " + error);
  y.verify(name, tolerance, [&](int row, int col) {
    const double sum = sample::dot(x, row, w, col) + bias(0, col);
    const double u = std::sqrt(2 / M_PI) * (sum + 0.044715 * sum * sum * sum);
    return sum * (1 + std::tanh(u)) / 2;
  });
}

int main() {
  sample::find_device();
  run<wavemma::float16_t>("linear_gelu, f16", 70, 45, 53, 1e-3);
  run<wavemma::bfloat16_t>("linear_gelu, bf16", 130, 136, 64, 8e-3);
}
