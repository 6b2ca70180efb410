// Prints what a kernel sees of some fragments, for layout_test.py to hold wavemma-layout to.
#include <hip/hip_runtime.h>
#include <wavemma/wavemma.hpp>

#include <cstdio>

namespace {

namespace wm = wavemma;
using f16 = wm::float16_t;

template <class Fragment>
__global__ void print_elements() {
  const Fragment frag{};
  for (int i = 0; i < Fragment::num_elements; ++i) {
    const wm::element_coord at = wm::coord_of(frag, i);
    printf("%d,%d,%d,%d,%d,%d\n", wm::lane_id(), i, at.row, at.col, at.is_padding ? 1 : 0,
           at.is_copy ? 1 : 0);
  }
}

/// The three fragments of a product, each after a line with mma_sync's instruction and the options.
template <int M, int N, int K, class T, class Policy = wm::default_k,
          class Sum = wm::accumulator_t<T>>
void print_product(const char* policy = "default_k") {
  using a = wm::fragment<wm::matrix_a, M, N, K, T, void, Policy>;
  using b = wm::fragment<wm::matrix_b, M, N, K, T, void, Policy>;
  using sums = wm::fragment<wm::accumulator, M, N, K, Sum>;
  constexpr int row = wm::detail::multiplication<sums, a, b, sums>::way::row;
  const auto print = [&](auto* kernel, const char* use, wm::detail::format type) {
    printf("# %s --use %s --shape %dx%dx%d --type %s --policy %s\n",
           row < 0 ? "vector" : wm::detail::instruction_table<>::rows[row].name, use, M, N, K,
           describe(type).name, policy);
    kernel<<<1, wm::detail::lane_count>>>();
    (void)hipDeviceSynchronize();
  };
  print(print_elements<a>, "a", wm::detail::format_of<T>);
  print(print_elements<b>, "b", wm::detail::format_of<T>);
  print(print_elements<sums>, "accumulator", wm::detail::format_of<Sum>);
}

}  // namespace

int main() {
  print_product<16, 16, 16, f16>();
  print_product<64, 32, 64, f16, wm::wide_k>("wide_k");
  print_product<8, 32, 24, wm::int4_t>();
  print_product<48, 5, 7, double>();
  print_product<32, 32, 64, int8_t, wm::chained_k>("chained_k");
  print_product<16, 16, 100, wm::float6_t>();
}
