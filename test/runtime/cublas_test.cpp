// cuBLAS's GEMM calls, on small whole numbers, whose products are exact in every type.
#include <cublas_v2.h>

#include "cuda_harness.hpp"

#include <cmath>
#include <random>

namespace {

constexpr int m = 19;
constexpr int n = 12;
constexpr int k = 20;
constexpr int ld = 24;
constexpr int stride = ld * ld;
constexpr int count = 2;

class cublas : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS); }
  void TearDown() override { EXPECT_EQ(cublasDestroy(handle), CUBLAS_STATUS_SUCCESS); }

  /// `call(a_op, b_op, a, b, c)` must give 2 A B + beta C for `batches` matrices, and write no
  /// more.
  template <class In, class Out, class Call>
  static void check(int batches, float beta, Call call) {
    constexpr int all = count * stride;
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): tests repeat.
    const auto draw = [&] { return static_cast<float>(random() % 5) - 2; };
    const managed<In> a(all);
    const managed<In> b(all);
    const managed<Out> c(all);
    for (int form = 0; form < 4; ++form) {
      const bool a_turned = form % 2 != 0;
      const bool b_turned = form / 2 != 0;
      std::vector<float> expected(all);
      for (int i = 0; i < all; ++i) {
        a[i] = static_cast<In>(draw());
        b[i] = static_cast<In>(draw());
        c[i] = static_cast<Out>(expected[i] = draw());
      }
      for (int i = 0; i < batches * m * n; ++i) {
        const int first = i / (m * n) * stride;
        const int row = i % m;
        const int col = i / m % n;
        const int at = first + row + (col * ld);
        expected[at] *= beta;
        if (beta == 0) c[at] = static_cast<Out>(NAN);
        for (int j = 0; j < k; ++j) {
          expected[at] +=
              2 * static_cast<float>(a[first + (a_turned ? (row * ld) + j : row + (j * ld))]) *
              static_cast<float>(b[first + (b_turned ? (j * ld) + col : j + (col * ld))]);
        }
      }
      ASSERT_EQ(call(a_turned ? CUBLAS_OP_T : CUBLAS_OP_N, b_turned ? CUBLAS_OP_T : CUBLAS_OP_N,
                     a.get(), b.get(), c.get()),
                CUBLAS_STATUS_SUCCESS);
      finish_kernels();
      for (int i = 0; i < all; ++i)
        ASSERT_EQ(static_cast<float>(c[i]), expected[i]) << form << " " << i;
    }
  }

  cublasHandle_t handle = nullptr;  // NOLINT(*-non-private-member-variables-in-classes): a fixture.
};

TEST_F(cublas, multiplies_halves_in_every_layout) {
  const half two = __float2half(2);
  const half zero = __float2half(0);
  check<half, half>(1, 0, [&](auto a_op, auto b_op, half* a, half* b, half* c) {
    return cublasHgemm(handle, a_op, b_op, m, n, k, &two, a, ld, b, ld, &zero, c, ld);
  });
}

TEST_F(cublas, takes_batches_and_scalars_on_the_device) {
  const managed<float> scalars(2);
  scalars[0] = 2;
  scalars[1] = -1;
  ASSERT_EQ(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE), CUBLAS_STATUS_SUCCESS);
  check<half, float>(count, -1, [&](auto a_op, auto b_op, half* a, half* b, float* c) {
    return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, &scalars[0], a, CUDA_R_16F, ld,
                                      stride, b, CUDA_R_16F, ld, stride, &scalars[1], c, CUDA_R_32F,
                                      ld, stride, count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  });
}

TEST_F(cublas, believes_the_type_that_is_named) {
  const double two = 2;
  const double three = 3;
  check<double, double>(1, 3, [&](auto a_op, auto b_op, void* a, void* b, void* c) {
    return cublasGemmEx(handle, a_op, b_op, m, n, k, &two, a, CUDA_R_64F, ld, b, CUDA_R_64F, ld,
                        &three, c, CUDA_R_64F, ld, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
  });
}

#if defined(EVERY_TYPE)
TEST_F(cublas, multiplies_every_type) {
  const float two = 2;
  const double wide_two = 2;
  const int whole_two = 2;
  const managed<float*> lists(6);
  check<float, float>(count, 2, [&](auto a_op, auto b_op, float* a, float* b, float* c) {
    float** next = lists.get();
    for (float* each : {a, a + stride, b, b + stride, c, c + stride}) *next++ = each;
    return cublasSgemmBatched(handle, a_op, b_op, m, n, k, &two, &lists[0], ld, &lists[2], ld, &two,
                              &lists[4], ld, count);
  });
  check<double, double>(1, 2, [&](auto a_op, auto b_op, double* a, double* b, double* c) {
    return cublasDgemm(handle, a_op, b_op, m, n, k, &wide_two, a, ld, b, ld, &wide_two, c, ld);
  });
  check<nv_bfloat16, float>(1, 2, [&](auto a_op, auto b_op, auto* a, auto* b, float* c) {
    return cublasSgemmEx(handle, a_op, b_op, m, n, k, &two, a, CUDA_R_16BF, ld, b, CUDA_R_16BF, ld,
                         &two, c, CUDA_R_32F, ld);
  });
  check<int8_t, int>(1, 2, [&](auto a_op, auto b_op, auto* a, auto* b, int* c) {
    return cublasGemmEx(handle, a_op, b_op, m, n, k, &whole_two, a, CUDA_R_8I, ld, b, CUDA_R_8I, ld,
                        &whole_two, c, CUDA_R_32I, ld, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  });
}
#endif

TEST_F(cublas, refuses_what_cublas_refuses) {
  const managed<half> any(stride);
  const float one = 1;
  const auto call = [&](int lda, cudaDataType out) {
    return cublasSgemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, any.get(), CUDA_R_16F,
                         lda, any.get(), CUDA_R_16F, ld, &one, any.get(), out, ld);
  };
  EXPECT_STREQ(cublasGetStatusName(call(m - 1, CUDA_R_16F)), "CUBLAS_STATUS_INVALID_VALUE");
  EXPECT_EQ(call(ld, CUDA_R_64F), CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_F(cublas, copies_with_gaps) {
  const managed<int> device(6);
  const int from[] = {1, 2, 3, 4};
  int to[2] = {};
  ASSERT_EQ(cublasSetMatrix(2, 2, sizeof(int), &from[0], 2, device.get(), 3),
            CUBLAS_STATUS_SUCCESS);
  ASSERT_EQ(cublasGetVector(2, sizeof(int), &device[1], 3, &to[0], 1), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(to[0], 2);
  EXPECT_EQ(to[1], 4);
}

}  // namespace
