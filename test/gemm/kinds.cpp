#include "gemm/kinds.hpp"

namespace test {
namespace {

using wavemma::col_major;
using wavemma::float16_t;
using wavemma::row_major;

// The models compile a few shapes of each sort, and GPUs all of them.
template <int... Shapes>
using on_models = std::conditional_t<wavemma::detail::is_model, wavemma::gemm_shape_list<Shapes...>,
                                     wavemma::every_gemm_shape>;
using most = on_models<1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 18, 20, 21, 22, 50, 53>;

struct relu_plus_batch {
  wavemma::matrix_batch<double> d;

  template <class Sums>
  __device__ void operator()(Sums& sums, int row, int col, int batch) const {
    for (int i = 0; i < Sums::num_elements; ++i)
      sums.x[i] = (sums.x[i] > 0 ? sums.x[i] : 0) + batch;
    wavemma::store_matrix_sync(d.from(row, col, batch), sums);
  }
};

hipError_t with_epilogue(const gemm_call& call) {
  return wavemma::gemm(
      call.a.as<double, col_major>(), call.b.as<double, col_major>(),
      relu_plus_batch{{call.d.as<double, row_major>(), call.options.batch.d_stride}}, call.options);
}

// Not a constant, which HIP would also put on the device.
gemm_kind kind_with_epilogue() noexcept {
  return {"f64 ccr", format::f64, format::f64,   true,
          true,      false,       with_epilogue, wavemma::detail::usual_shapes};
}

}  // namespace

const gemm_kind usual = kind_of<float16_t, row_major, col_major, float, row_major, most>("f16 rcr");
const gemm_kind column_d =
    kind_of<float16_t, row_major, col_major, float, col_major, most>("f16 rcc");
const gemm_kind half_d =
    kind_of<float16_t, col_major, row_major, float16_t, row_major, on_models<1, 2, 3, 4, 6, 10>>(
        "f16 crr to f16");
const gemm_kind bytes =
    kind_of<int8_t, row_major, row_major, int32_t, row_major, on_models<1, 2, 3, 4, 5>>("i8 rrr");
const gemm_kind own_epilogue = kind_with_epilogue();

}  // namespace test
