// The group product, with A in a tile and in registers, for each row of the instruction table that
// several waves issue. Other targets take two of those rows' types by their own instructions.
#include <array>
#include <numeric>

#include "support/level.hpp"
#include "validation/probe.hpp"

namespace test {
namespace {

namespace detail = wavemma::detail;
using wavemma::col_major;
using wavemma::matrix_view;

constexpr int threads = 128;
constexpr int m = 64;
constexpr int n = 48;

/// D is the product of tiles; `row_sums` are those of the same product with A in registers.
template <class A, class B, int K, class Sum>
__global__ void __launch_bounds__(threads)
    group_kernel(matrix_view<const A> a, matrix_view<const B, col_major> b, matrix_view<Sum> d,
                 Sum* row_sums) {
  using tile_a = wavemma::shared_tile<A, m, K>;
  using tile_b = wavemma::shared_tile<B, K, n, col_major>;
  using pipe_type = wavemma::pipeline<threads, 1, tile_a, tile_b>;
  __shared__ typename pipe_type::storage storage;
  pipe_type pipe(storage);
  pipe.push(a, b);
  pipe.wait();

  using product_type = wavemma::group_product<threads, tile_a, tile_b, wavemma::split::by_rows>;
  static_assert(product_type::is_async == detail::has_tma);
  product_type product;
  product.add(pipe.template tile<0>(), pipe.template tile<1>());
  store_matrix_sync(d.from(product.row(), product.col()), product.wait());

  typename product_type::part_a rows;
  load_matrix_sync(rows, a.from(product.row(), 0));
  product.clear();
  product.start(rows, pipe.template tile<1>());
  store_vector_sync(row_sums + product.row(), row_sum(product.wait()));
}

template <format FA, format FB, format FC>
void expect_product() {
  using a_type = detail::type_of<FA>;
  using b_type = detail::type_of<FB>;
  using sum = detail::type_of<FC>;
  constexpr int k = 128 / sizeof(a_type);
  std::mt19937 random(3);
  const auto numbers = [&](int rows, int cols, format f) {
    std::uniform_int_distribution<> draw(f == format::u8 ? 0 : -3, 3);
    return matrix(rows, cols, [&](int, int) { return draw(random); });
  };
  const matrix a = numbers(m, k, FA);
  const matrix b = numbers(k, n, FB);
  matrix sums(m, 1, [](int, int) { return 0; });
  const matrix wanted(m, n, [&](int row, int col) {
    double total = 0;
    for (int i = 0; i < k; ++i) total += a(row, i) * b(i, col);
    sums(row, 0) += total;
    return total;
  });
  const image in_a(a, FA, {});
  const image in_b(b, FB, {true});
  const image out({m, n, [](int, int) { return 7; }}, FC, {});
  const image out_sums({m, 1, [](int, int) { return 7; }}, FC, {true});
  group_kernel<a_type, b_type, k, sum><<<1, threads>>>(
      {static_cast<const a_type*>(in_a.argument().data), m, k, in_a.argument().ldm},
      {static_cast<const b_type*>(in_b.argument().data), k, n, in_b.argument().ldm},
      {static_cast<sum*>(out.argument().data), m, n, out.argument().ldm},
      static_cast<sum*>(out_sums.argument().data));
  finish_kernel();
  const double slack = is_float(FC) ? slack_of_sum(k, 9.0 * k) : 0;
  expect_near(out.read(), wanted, [=](int, int) { return slack; });
  expect_near(out_sums.read(), sums, [=](int, int) { return n * slack; });
}

constexpr format only_format(detail::formats set) {
  return static_cast<format>(detail::log2_of(static_cast<int>(set)));
}

template <int Row>
int expect_row() {
  constexpr detail::instruction row = detail::instruction_table<>::rows[Row];
  constexpr bool usual = row.a == row.b && (row.a == detail::set_of(format::f16) ||
                                            row.a == detail::set_of(format::i8));
  constexpr bool all = detail::is_model ? detail::has_tma : detail::this_target().is_nvidia();
  if constexpr (row.waves > 1 && (all || (usual && test_level != level::smoke))) {
    SCOPED_TRACE(row.name);
    expect_product<only_format(row.a), only_format(row.b), row.c>();
    return 1;
  } else {
    return 0;
  }
}

template <int... Row>
int expect_rows(detail::sequence<Row...> /*rows*/) {
  const std::array<int, sizeof...(Row)> taken{expect_row<Row>()...};
  return std::accumulate(taken.begin(), taken.end(), 0);
}

TEST(group_product, takes_each_row_from_a_tile_and_from_registers) {
  if (expect_rows(detail::make_sequence<detail::instruction_count>{}) == 0)
    GTEST_SKIP() << "above the smoke level";
}

}  // namespace
}  // namespace test
