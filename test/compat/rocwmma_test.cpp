// rocWMMA's spellings, as a program for rocWMMA writes them.
#include <rocwmma/rocwmma-version.hpp>
#include <rocwmma/rocwmma.hpp>
#include <rocwmma/rocwmma_coop.hpp>

#include "matrices.hpp"

#include <cmath>
#include <sstream>
#include <tuple>

using namespace rocwmma;

namespace {

constexpr uint32_t wave = Constants::AMDGCN_WAVE_SIZE;

#if ROCWMMA_DEVICE_COMPILE
static_assert(wave == (ROCWMMA_WAVE64_MODE ? 64 : 32) && ROCWMMA_WAVE32_MODE == (wave == 32));
static_assert(ROCWMMA_ARCH_GFX9 ==
              wavemma::detail::this_target().is(wavemma::detail::family::cdna));
#endif

using tall = fragment<matrix_a, 64, 16, 32, float16_t, row_major>;
static_assert(
    is_same_v<apply_transpose_t<tall>, fragment<matrix_b, 16, 64, 32, float16_t, col_major>>);
static_assert(is_same_v<ApplyDataLayout_t<tall, col_major>,
                        fragment<matrix_a, 64, 16, 32, float16_t, col_major>>);
static_assert(tall::height() == 64 && tall::width() == 32 && tall::blockDim() == 64 &&
              tall::kDim() == 32);
static_assert(GetIOShape_t<apply_transpose_t<tall>>::BlockHeight == 32);
static_assert(GetDataLayout_t<tall>::fromMatrixCoord(make_coord2d(2, 3), 100) == 203);
static_assert(GetDataLayout_t<apply_transpose_t<tall>>::leadingDim(make_coord2d(2, 3)) == 2);
static_assert(fragment_traits<tall>::is_input && fragment_traits<tall>::FragM == 64);
static_assert(sizeof(tall::Traits::StorageT) == sizeof(tall));
static_assert(ceil_div(33U, 16) == 3 && next_multiple(33, 16) == 48 && next_pow2(33) == 64);
static_assert(Log2<64>::value == 6 && pow2<6>::value == 64 && is_pow2(64) && !is_pow2(48));
static_assert(get<0>(swap((make_coord2d(1, 2) * make_coord2d(3, 4)) + make_coord2d(5, 6))) == 14);

template <class Fragment>
constexpr int count_of(const Fragment& /*one*/, GetDataType_t<Fragment> /*value*/) {
  return 1;
}
template <class Fragment, int Count>
constexpr int count_of(const Fragment (& /*several*/)[Count], GetDataType_t<Fragment> /*value*/) {
  return Count;
}

TEST(Rocwmma, TraitsStepAsideForOtherTypes) {
  const fragment<accumulator, 16, 16, 16, float> several[3] = {};
  EXPECT_EQ(count_of(several, 0) + count_of(several[0], 0), 4);
}

TEST(Rocwmma, SmallFloatsHaveOperators) {
  float8_t small(1.5F);
  small += float8_t(0.5F);
  small /= float8_t(-4.0F);
  EXPECT_EQ((-small).__x, 0x30);
  EXPECT_EQ(convert<float>(float8_t(64.0F) + small), 64);
  EXPECT_EQ(convert<float>(float8_t(64.0F) - small), 64);
  auto wide = xfloat32_t::from_bits(0x40000000);
  EXPECT_EQ((wide++).data, 2);
  EXPECT_EQ((--wide).data, 2);
}

TEST(Rocwmma, HostHelpers) {
  EXPECT_EQ(rocwmma_get_version(), "2.2.0");
  EXPECT_STREQ(dataTypeToString<float8_fnuz_t>(), "f8(fnuz)");
  EXPECT_STREQ(dataTypeToString<bfloat16_t>(), "bf16");
  EXPECT_EQ(convert<int>(convert<hfloat16_t>(2.75)), 2);
  EXPECT_EQ(xfloat32_t(1 + 0x3p-12F).data, 1);
  EXPECT_EQ(xfloat32_t(1 + 0x3p-12F, xfloat32_t::round_up).data, 1 + 0x1p-10F);
  std::ostringstream text;
  text << convert<float16_t>(1.5) << ' ' << convert<hfloat16_t>(2.5);
  EXPECT_EQ(text.str(), "1.5 2.5");
}

namespace own_printing {
struct label {};
std::ostream& operator<<(std::ostream& stream, label /*unused*/) { return stream << "x = "; }

TEST(Rocwmma, AProgramsOwnOperatorDoesNotHideThatOfHalves) {
  std::ostringstream text;
  text << label{} << convert<float16_t>(1.5);
  EXPECT_EQ(text.str(), "x = 1.5");
}
}  // namespace own_printing

template <class T>
void expect_limits(float largest, float epsilon) {
  EXPECT_EQ(convert<float>(numeric_limits<T>::max()), largest);
  EXPECT_EQ(convert<float>(numeric_limits<T>::lowest()), -largest);
  EXPECT_EQ(convert<float>(numeric_limits<T>::epsilon()), epsilon);
  EXPECT_TRUE(std::isnan(convert<float>(numeric_limits<T>::signaling_NaN())));
}

TEST(Rocwmma, NumericLimits) {
  expect_limits<float16_t>(65504, 0x1p-10F);
  expect_limits<bfloat16_t>(0x1.FEp127F, 0x1p-7F);
  expect_limits<xfloat32_t>(0x1.FFCp127F, 0x1p-10F);
  expect_limits<float8_t>(448, 0.125);
  expect_limits<float8_fnuz_t>(240, 0.125);
}

template <class T, class Sum>
ROCWMMA_KERNEL void gemm(const T* a, const T* b, Sum* c) {
  using map = MappingUtil<16, 16, Sum, row_major>;
  fragment<matrix_a, 16, 16, 32, T, row_major> left;
  fragment<matrix_a, 16, 16, 32, T, row_major> right;
  fragment<accumulator, 16, 16, 32, Sum> sum;
  load_matrix_sync(left, map::dataCoord(a, map::matrixCoordN(0), 32), 32);
  load_matrix_sync(right, b + (get<1>(map::matrixCoord()) * 32), 32);
  load_matrix_sync(sum, map::dataCoord(c, 32), 32, layout_t::mem_row_major);
  auto registers = sum;
  fill_fragment(sum, 0);
#if defined(__HIP__)
  sum.mStorage = *registers;
  sum.mAccess[0] = registers.x[0];
#else
  *sum = *registers;
#endif
  SetPrio<1>::exec();
  mma_sync(sum, left, apply_transpose(right), sum);
  SchedBarrier<0>::exec();
  Waitcnt<0, 0>::exec();
  Barrier::exec();
  store_matrix_sync(map::dataCoord(c, 32), sum, 32, mem_row_major);
}

template <class T, class Sum>
void expect_product() {
  const numbers a = random_numbers(64 * 32, -4, 4);
  const numbers b = random_numbers(32 * 32, -4, 4);
  const numbers c = random_numbers(64 * 32, -9, 9);
  const on_device<Sum> sums(c);
  const on_device<T> left(a);
  const on_device<T> right(b);
  gemm<<<2, dim3(2 * lanes(), 2)>>>(left.get(), right.get(), sums.get());
  EXPECT_EQ(sums.read(), product(a, b, c, 32)) << dataTypeToString<T>();
}

TEST(Rocwmma, MultipliesItsOwnTypes) {
  expect_product<bfloat16_t, float32_t>();
  expect_product<xfloat32_t, float32_t>();
#if !defined(__HIP__)  // HIP has each kind of fp8 on only some GPUs.
  expect_product<float8_t, float32_t>();
#endif
}

// Each kernel below copies a row-major 64 x 32 matrix to a column-major one.
template <class Copy>
ROCWMMA_KERNEL void run(const float16_t* from, float16_t* to) {
  Copy{}(from, to);
}

/// How many elements arrive. Any that does must be right.
template <class Copy>
int copied(int waves_x, int waves_y) {
  const numbers matrix = counting(64 * 32);
  const on_device<float16_t> from(matrix);
  const on_device<float16_t> to(numbers(matrix.size()));
  run<Copy><<<1, dim3(waves_x * lanes(), waves_y)>>>(from.get(), to.get());
  const numbers result = transposed(to.read(), 32);
  return std::inner_product(
      result.begin(), result.end(), matrix.begin(), 0, std::plus<>{}, [](int found, int wanted) {
        EXPECT_TRUE(found == 0 || found == wanted) << found << " at " << wanted;
        return found != 0 ? 1 : 0;
      });
}
constexpr int whole = 64 * 32;

enum class team : uint8_t { rows, cols, row_slice, col_slice, single };

// Only the waves with x < X and y < Y store their shares.
template <team Team, uint32_t X, uint32_t Y>
struct scheduled {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    using namespace fragment_scheduler;
    using all = std::tuple<coop_row_major_2d<2 * wave, 2>, coop_col_major_2d<2 * wave, 2>,
                           coop_row_slice_2d<2 * wave, 2>, coop_col_slice_2d<2 * wave, 2>,
                           single<2 * wave, 2, 1>>;
    fragment<matrix_a, 64, 16, 32, float16_t, row_major,
             std::tuple_element_t<static_cast<size_t>(Team), all>>
        share;
    load_matrix_sync(share, from, 32);
    const apply_data_layout_t<apply_transpose_t<decltype(share)>, row_major> turned =
        apply_data_layout<row_major>(apply_transpose(share));
    if (threadIdx.x / wave < X && threadIdx.y < Y) store_matrix_sync(to, turned, 64);
  }
};

TEST(Rocwmma, SchedulersShareAmongTheRightWaves) {
  EXPECT_EQ((copied<scheduled<team::rows, 2, 2>>(2, 2)), whole);
  EXPECT_EQ((copied<scheduled<team::cols, 2, 1>>(2, 2)), whole / 2);
  EXPECT_EQ((copied<scheduled<team::row_slice, 1, 2>>(2, 2)), whole);
  EXPECT_EQ((copied<scheduled<team::col_slice, 2, 1>>(2, 2)), whole);
  EXPECT_EQ((copied<scheduled<team::single, 1, 2>>(2, 2)), whole);
  EXPECT_EQ((copied<scheduled<team::single, 2, 1>>(2, 2)), 0);
}

template <bool Assigned>
struct count_at_compile_time {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    tall share;
    load_matrix_coop_sync<4>(share, from, 32, threadIdx.y);
    const auto turned = applyDataLayout<row_major, 4>(applyTranspose(share));
    if constexpr (Assigned) {
      const ApplyDataLayout_t<ApplyTranspose_t<tall>, row_major> named = turned;
      store_matrix_coop_sync<4>(to, named, 64, threadIdx.y);
    } else {
      store_matrix_coop_sync<4, 2>(to, applyTranspose(turned), 64, threadIdx.y);
    }
  }
};

struct count_at_run_time {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    fragment<matrix_b, 16, 32, 64, float16_t, row_major> share;
    load_matrix_coop_sync(share, from, 32);
    store_matrix_coop_sync(to, applyDataLayout<col_major>(share), 64, threadIdx.y, blockDim.y);
  }
};

__global__ void add_up_an_operand(const float16_t* matrix, float* total) {
  fragment<matrix_b, 16, 16, 16, float16_t, col_major> frag;
  load_matrix_sync(frag, matrix, 16);
  for (const auto element : frag.x) atomicAdd(total, static_cast<float>(element));
}

TEST(Rocwmma, AFragmentHoldsEachElementOnce) {
  const on_device<float16_t> matrix(counting(256));
  const on_device<float> total(numbers(1));
  add_up_an_operand<<<1, lanes()>>>(matrix.get(), total.get());
  EXPECT_EQ(total.read(), numbers{32896});
}

template <bool IsVersion1, uint32_t Rows, uint32_t Cols>
struct sum_of_shares {
  // The scheduler cannot be in a kernel's name, since the host pass may have another wave size.
  using scheduler = conditional_t<IsVersion1, fragment_scheduler::default_schedule,
                                  fragment_scheduler::coop_row_major_2d<wave, 4>>;

  ROCWMMA_DEVICE void operator()(const float16_t* matrix, float* total) const {
    fragment<matrix_a, Rows, 16, Cols, float16_t, col_major, scheduler> share;
    static_assert(IsVersion1 || Rows != 32 || decltype(share)::size() * 4 * wave == Rows * Cols);
    if constexpr (IsVersion1) {
      load_matrix_coop_sync<4>(share, matrix, 64, threadIdx.y);
    } else {
      load_matrix_sync(share, matrix, 64);
    }
    for (const auto element : share.x) atomicAdd(total, static_cast<float>(element));
  }
};

template <class Sum>
ROCWMMA_KERNEL void add_up(const float16_t* matrix, float* total) {
  Sum{}(matrix, total);
}

TEST(Rocwmma, TheSharesHoldEachElementOnce) {
  const on_device<float16_t> ones(numbers(64 * 32, 1));
  const on_device<float> totals(numbers(3));
  add_up<sum_of_shares<true, 64, 32>><<<1, dim3(lanes(), 4)>>>(ones.get(), totals.get());
  add_up<sum_of_shares<false, 32, 16>><<<1, dim3(lanes(), 4)>>>(ones.get(), totals.get() + 1);
  add_up<sum_of_shares<false, 24, 8>><<<1, dim3(lanes(), 4)>>>(ones.get(), totals.get() + 2);
  EXPECT_EQ(totals.read(), (numbers{64 * 32, 32 * 16, 24 * 8}));
}

TEST(Rocwmma, CooperativeCalls) {
  EXPECT_EQ(copied<count_at_compile_time<false>>(1, 4), whole);
  EXPECT_EQ(copied<count_at_compile_time<false>>(1, 1), whole / 4);
  EXPECT_EQ(copied<count_at_compile_time<true>>(1, 4), whole);
  for (const int waves : {1, 3, 8}) EXPECT_EQ(copied<count_at_run_time>(1, waves), whole) << waves;
}

// The type of `named` does not tell whether it has a share or the whole matrix.
template <uint32_t Waves>
struct count_left_out {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    tall share;
    load_matrix_coop_sync<Waves>(share, from, 32, threadIdx.y);
    const ApplyDataLayout_t<tall, col_major> named = applyDataLayout<col_major>(share);
    store_matrix_coop_sync<Waves>(to, named, 64, threadIdx.y);
  }
};

struct count_left_out_at_run_time {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    tall share;
    load_matrix_coop_sync(share, from, 32);
    ApplyDataLayout_t<ApplyTranspose_t<tall>, row_major> named;
    named = applyDataLayout<row_major>(applyTranspose(share));
    store_matrix_coop_sync(to, named, 64);
  }
};

struct count_given_for_a_whole_fragment {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    tall matrix;
    load_matrix_sync(matrix, from, 32);
    store_matrix_sync(to, applyDataLayout<col_major, 4>(matrix), 64);
  }
};

TEST(Rocwmma, ApplyDataLayoutNeedsNoWaveCount) {
  EXPECT_EQ(copied<count_left_out<2>>(1, 2), whole);
  EXPECT_EQ(copied<count_left_out<4>>(1, 4), whole);
  for (const int waves : {1, 3, 16}) {
    EXPECT_EQ(copied<count_left_out_at_run_time>(1, waves), whole) << waves;
  }
  EXPECT_EQ(copied<count_given_for_a_whole_fragment>(1, 1), whole);
}

struct more_waves_than_shares {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    fragment<matrix_a, 16, 16, 16, float16_t, row_major> share;
    load_matrix_coop_sync<4>(share, from, 32, threadIdx.y);
    store_matrix_coop_sync<4>(to, applyDataLayout<row_major>(applyTranspose(share)), 64,
                              threadIdx.y);
  }
};

TEST(Rocwmma, AWaveWithNoShareMayTransformItsFragment) {
  EXPECT_EQ(copied<more_waves_than_shares>(1, 4), 16 * 16);
}

// Two waves share each block, and stage its registers. Then one wave reads them all back.
// The file's type cannot be in the kernel's name, since the host pass may have another wave size.
template <bool SpelledOut, uint32_t Rows>
struct cast_to_a_file {
  using block = fragment<matrix_a, Rows, 16, 16, float16_t, row_major>;
  using file_type =
      conditional_t<SpelledOut, fragment<matrix_b, 1, wave, block::size(), float16_t, row_major>,
                    ApplyRegisterFile_t<block>>;
  static_assert(file_type::size() == block::size());

  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    __shared__ float16_t staging[Rows * 16];
    block share;
    load_matrix_coop_sync<2>(share, from, 32, threadIdx.y);
    store_matrix_coop_sync<2>(staging, __builtin_bit_cast(file_type, share), wave, threadIdx.y);
    synchronize_workgroup();
    file_type file;
    load_matrix_sync(file, staging, wave);
    const auto matrix = __builtin_bit_cast(block, file);
    if (threadIdx.y == 1) store_matrix_sync(to, applyDataLayout<col_major>(matrix), 64);
  }
};

TEST(Rocwmma, ABlocksShareCanBeCastToARegisterFile) {
  EXPECT_EQ((copied<cast_to_a_file<false, 16>>(1, 2)), 16 * 16);
  EXPECT_EQ((copied<cast_to_a_file<true, 64>>(1, 2)), 64 * 16);
}

template <class T, uint32_t K>
ROCWMMA_KERNEL void multiply_by_a_file(const T* a, const T* b, float* c) {
  fragment<matrix_a, 1, wave, K, T, row_major> left;
  fragment<matrix_b, 1, wave, K, T, col_major> right;
  fragment<accumulator, 1, wave, K, float, row_major> sum;
  static_assert(right.size() == K);
  load_matrix_sync(left, a, K);
  load_matrix_sync(right, b, K);
  fill_fragment(sum, 0);
  mma_sync(sum, left, right, sum);
  mma_sync(sum, left, apply_transpose(apply_transpose(right)), sum);
  store_matrix_sync(c, sum, wave);
}

template <class T, uint32_t K>
void expect_product_with_a_file() {
  const numbers a = random_numbers(K, -4, 4);
  const numbers b = random_numbers(K * lanes(), -4, 4);
  const numbers zeros(lanes());
  const on_device<T> left(a);
  const on_device<T> right(b);
  const on_device<float> sums(zeros);
  multiply_by_a_file<T, K><<<1, lanes()>>>(left.get(), right.get(), sums.get());
  EXPECT_EQ(sums.read(), product(a, b, product(a, b, zeros, K), K)) << K;
}

TEST(Rocwmma, ABWithTheShapeOfARegisterFileIsStillAnOperand) {
  expect_product_with_a_file<float16_t, 2>();
  expect_product_with_a_file<float16_t, 4>();
  expect_product_with_a_file<float16_t, 16>();
  expect_product_with_a_file<float32_t, 1>();
}

struct through_register_file {
  ROCWMMA_DEVICE void operator()(const float16_t* from, float16_t* to) const {
    using file = apply_register_file_t<tall>;
    static_assert(file::width() == wave && file::height() == whole / wave);
    __shared__ float16_t staging[whole];
    tall matrix;
    load_matrix_sync(matrix, from, 32);
    store_matrix_sync(staging, to_register_file(matrix), wave);
    synchronize_workgroup();
    file reloaded;
    load_matrix_sync(reloaded, staging, wave);
    using result = fragment<accumulator, 64, 32, 16, float16_t, col_major>;
    store_matrix_sync(to, apply_fragment<result>(from_register_file<tall>(reloaded)), 64);
  }
};

TEST(Rocwmma, RegisterFileAndFragmentCast) {
  EXPECT_EQ(copied<through_register_file>(1, 1), whole);
}

}  // namespace
