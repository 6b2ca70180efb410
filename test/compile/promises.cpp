// What the header promises at compile time. A plain host compiler builds this with nothing but the
// include path, and one_product.cpp repeats it for every target.
#include <wavemma/wavemma.hpp>

#include <type_traits>

// Any of these that wavemma also had would be ambiguous below.
struct array;
struct coord;
struct format;
struct layout;
struct target;
struct tile;
struct tuple;
constexpr int rows = 1, cols = 1, m = 1, n = 1, k = 1, lane = 1, family = 1, clamp = 1, zero = 1,
              ceil_div = 1, round_up = 1, lane_count = 1, transposed = 1, check = 1;

using namespace wavemma;

using own_types = void(array, coord, format, layout, target, tile, tuple);
static_assert(rows * cols * m * n * k * lane * family * clamp * zero * ceil_div * round_up *
                  lane_count * transposed * check ==
              1);

template <int M, int N, class... Types>
constexpr bool one_count = ((fragment<accumulator, M, N, 16, float>::num_elements ==
                                 fragment<accumulator, M, N, 16, Types, row_major>::num_elements &&
                             fragment<accumulator, M, N, 16, float>::num_elements ==
                                 fragment<accumulator, M, N, 16, Types, col_major>::num_elements) &&
                            ...);
static_assert(one_count<16, 16, float, float16_t, bfloat16_t, int32_t>);
static_assert(one_count<32, 64, float16_t, int32_t>);
static_assert(one_count<5, 11, float16_t, int32_t>);

template <class... Fragments>
constexpr bool plain_arrays =
    ((std::is_trivially_copyable_v<Fragments> && std::is_array_v<decltype(Fragments::x)> &&
      sizeof(Fragments) == sizeof(Fragments::x)) &&
     ...);
static_assert(
    plain_arrays<fragment<matrix_a, 16, 16, 32, float16_t, row_major>,
                 fragment<matrix_b, 16, 16, 32, bfloat16_t, col_major>,
                 fragment<matrix_a, 16, 16, 32, float6_t>, fragment<accumulator, 5, 11, 16, float>,
                 fragment<accumulator, 16, 16, 4, double>>);
