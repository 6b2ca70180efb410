// Calls the library with types of the global namespace, where names_test.py has put a trap for
// each of the library's function names. It also shows that no value leads a user's call to
// `detail`.
#include <wavemma/gemm.hpp>

namespace wavemma::detail {
template <class T>
void found_in_detail(const T&);
}  // namespace wavemma::detail

namespace wm = wavemma;

template <class T>
auto leads_to_detail(const T* value) -> decltype(found_in_detail(*value), 'y');
int leads_to_detail(const void* value);

template <class... T>
__host__ __device__ void handed_out(const T&... /*values*/) {
  static_assert(((sizeof(::leads_to_detail(static_cast<const T*>(nullptr))) != 1) && ...));
}

struct twice {
  template <class T>
  __device__ T operator()(T x) const {
    return x + x;
  }
  __device__ float operator()(float x, float y) const { return x + y; }
};

struct visitor {
  __device__ void operator()(float& x, int row, int /*col*/) const { x += static_cast<float>(row); }
};

struct users_epilogue {
  using shapes = wm::gemm_shape_list<1, 5>;
  template <class Sums>
  __device__ void operator()(Sums& sums, int /*row*/, int /*col*/, int /*batch*/) const {
    ::handed_out(sums);
  }
};

using tile_a = wm::shared_tile<__half, 64, 64, wm::row_major>;
using tile_b = wm::shared_tile<__half, 64, 64, wm::col_major>;
using stream = wm::tile_stream<128, 2, wm::tile_source<tile_a>, wm::tile_source<tile_b>>;

__global__ void fragments(wm::matrix_view<__half> halves, wm::matrix_view<float> floats) {
  wm::fragment<wm::matrix_a, 32, 32, 32, __half, wm::row_major> a;
  wm::fragment<wm::matrix_b, 32, 32, 32, __half, wm::col_major> b;
  wm::fragment<wm::accumulator, 32, 32, 32, float> sums;
  wm::fragment<wm::accumulator, 32, 32, 32, __half> narrow_sums;
  wm::fragment<wm::matrix_a, 64, 64, 64, __half, wm::row_major, wm::cooperative<128>> share;
  wm::load_matrix_sync(a, halves);
  wm::load_matrix_sync(b, halves.data, 32);
  wm::load_matrix_sync(share, halves);
  wm::fill_fragment(sums, *halves.data);
  wm::fill_fragment(narrow_sums, 0);
  wm::mma_sync(sums, a, b, sums);
  wm::mma_sync(narrow_sums, a, wm::transpose(a), narrow_sums);
  wm::for_each_element(sums, visitor{});
  wm::combine_matrix_sync(sums, halves, twice{});
  const auto rows = wm::reduce_rows(wm::map_elements(twice{}, sums), twice{});
  wm::store_vector_sync(halves.data, rows);
  wm::store_matrix_sync(halves, (sums * rows) + narrow_sums);
  wm::store_matrix_sync(halves, share);
  wm::store_matrix_sync(floats, wm::fragment_cast<decltype(a)>(sums));
  ::handed_out(a, sums, share, rows, halves, wm::col_max(sums),
               wm::convert<wm::bfloat16_t>(*halves.data), wm::float16_t{}, wm::float4_t{},
               wm::block_scales<wm::fragment<wm::matrix_a, 16, 16, 128, wm::float8_t>>{});
}

__global__ void tiles(const WAVEMMA_IN_PLACE wm::tile_source<tile_a> a,
                      const WAVEMMA_IN_PLACE wm::tile_source<tile_b> b, wm::dense_schedule schedule,
                      wm::matrix_view<__half> halves) {
  auto& tile = wm::dynamic_shared<tile_a>();
  wm::tile_copy<128, tile_a> copy;
  copy.start(tile, halves);
  copy.wait();
  auto& ring = wm::dynamic_shared<wm::pipeline<128, 2, tile_a>::storage>();
  wm::pipeline<128, 2, tile_a> pipe(ring);
  pipe.push(halves);
  pipe.wait();
  auto& memory = wm::dynamic_shared<stream::storage>();
  ::handed_out(tile, tile.block(0, 0), copy, pipe, a, schedule);
  const auto push_step = [&](auto push, const wm::job& j, int /*step*/) {
    push(a.from(j.row, 0), b.from(0, j.col));
  };
  stream::run(memory, wm::feed_of(schedule, push_step), [&](auto& stages) {
    wm::group_product<128, tile_a, tile_b> product;
    stages.wait();
    product.add(stages);
    ::handed_out(product, product.wait());
  });
}

void products(wm::matrix_view<__half> a, wm::matrix_view<__half> d) {
  static_cast<void>(wm::gemm<wm::gemm_shape_list<1, 5>>(*a.data, a, a, 0, d, d));
  static_cast<void>(wm::gemm(a, a, users_epilogue{}));
  static_cast<void>(wm::gemm(a, a, users_epilogue{}, d));
}
