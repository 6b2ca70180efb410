// A fragment is one wave's registers, holding a small matrix.
#pragma once

#include <wavemma/fragment/arrangement.hpp>
#include <wavemma/numeric/packing.hpp>
#include <wavemma/target/back_end.hpp>

namespace wavemma {
namespace detail {

inline constexpr int largest_extent = 1024;
inline constexpr int largest_fragment = 256 * 256;

/// What `x` is an array of.
template <class T>
struct storage_for : type_is<conditional<is_packed(format_of<T>), uint32_t, T>> {};

template <class Use>
inline constexpr bool is_operand = is_same<Use, matrix_a> || is_same<Use, matrix_b>;
template <class Use>
inline constexpr bool is_use = is_operand<Use> || is_same<Use, accumulator>;
template <class Operand>
inline constexpr bool is_use<scales_of<Operand>> = true;
template <class Operand, int Run>
inline constexpr bool is_use<runs_of<Operand, Run>> = true;
template <class Parent, bool PerRow>
inline constexpr bool is_use<lines_of<Parent, PerRow>> = true;

template <class Layout>
inline constexpr bool is_order = is_same<Layout, row_major> || is_same<Layout, col_major>;

struct one_wave {
  static constexpr int waves = 1;
  static constexpr bool deals_to_all = false;
  WAVEMMA_DEVICE static int index() { return 0; }
};

template <class Policy>
struct team_for : type_is<one_wave> {
  static constexpr bool known =
      is_same<Policy, default_k> || is_same<Policy, wide_k> || is_same<Policy, chained_k> ||
      is_same<Policy, distinct_lanes> || is_same<Policy, wmma_slots> || is_same<Policy, sparse_k> ||
      is_same<Policy, halved_k> || is_same<Policy, word_k> || is_same<Policy, adjacent_rows>;
};
template <class Team, class Order>
struct team_for<shared_by<Team, Order>> : type_is<Team> {
  static constexpr bool known = is_order<Order>;
};

template <class Use, int M, int N, int K, class T, class Layout, class Policy>
struct fragment_traits {
  using use = Use;
  using element_type = T;
  using memory_order = Layout;
  using policy = Policy;
  using team = typename team_for<Policy>::type;
  static constexpr int m = M;
  static constexpr int n = N;
  static constexpr int k = K;
  static constexpr format element_format = format_of<T>;
  static constexpr int bits = bits_of(element_format);
  static constexpr bool packed = bits < 8;
  static constexpr bool shared = !is_same<team, one_wave>;

  // Accumulators of all types but f64 are one type here, and so are their vectors.
  static constexpr bool by_type = is_operand<Use> || element_format == format::f64;
  using whole = arrangement<Use, M, N, K, by_type ? element_format : format::f32, Policy>;
  using arranged = shared_arrangement<whole, element_format, Policy>;
  using order = typename arranged::order;
  static constexpr int height = arranged::height;
  static constexpr int width = arranged::width;
  static constexpr int count = order::value.element.size();
  static constexpr bool padded = extents(order::value) != coord{height, width};

  using storage_type = typename storage_for<T>::type;
  using value_type = conditional<packed, type_of<element_format>, storage_type>;
  using values = array<value_type, count>;
  static constexpr int storage_count = packed ? count * bits / 32 : count;
  static constexpr int bytes = storage_count * static_cast<int>(sizeof(storage_type));

  // NVIDIA's f16 operands have 16 slots in each of its shapes.
  static constexpr int nvidia_slots =
      is_operand<Use> && element_format == format::f16 && M * N == 256 && K == 16
          ? 16
          : height * width / 32;
  /// How many times `x` holds the lane's elements.
  static constexpr int repeats =
      is_same<Policy, wmma_slots> && !packed ? greater(nvidia_slots / count, 1) : 1;
};

struct refused_traits : fragment_traits<accumulator, 16, 16, 16, float, row_major, default_k> {};

/// Whether one of these fragments has had its error already.
template <class... Traits>
inline constexpr bool any_refused = (is_same<Traits, refused_traits> || ...);

/// Reports the first thing wrong with a fragment's arguments, and then stands in a harmless
/// fragment, so that no other error follows.
template <class Use, int M, int N, int K, class T, class Layout, class Policy>
WAVEMMA_CONSTEXPR auto checked_traits() {
  constexpr int height = is_same<Use, matrix_b> ? K : M;
  constexpr int width = is_same<Use, matrix_a> ? K : N;
  constexpr int fault =
      !is_use<Use> ? 1
      : lesser(M, lesser(N, K)) < 1 || greater(M, greater(N, K)) > largest_extent ||
              height * width > largest_fragment
          ? 2
      : format_of<T> == format::none || is_const<T> ? 3
      : !is_order<Layout> && !is_same<Layout, void> ? 4
      : !team_for<Policy>::known                    ? 5
      : is_packed(format_of<T>) &&
              !(is_operand<Use> && is_same<typename team_for<Policy>::type, one_wave>)
          ? 6
          : 0;
  static_assert(fault != 1,
                "fragment: the first argument must be matrix_a, matrix_b or accumulator.");
  static_assert(
      fault != 2,
      "fragment: M, N and K must each be from 1 to 1024, and a fragment has at most 65536 "
      "elements. Use an array of smaller fragments.");
  static_assert(
      fault != 3,
      "fragment: this is not an element type. Use float16_t, bfloat16_t, float, int8_t or "
      "another from the support matrix.");
  static_assert(fault != 4, "fragment: the layout must be row_major, col_major or void.");
  static_assert(fault != 5,
                "fragment: the policy must be default_k, wide_k, chained_k or cooperative<...>.");
  static_assert(
      fault != 6,
      "fragment: a type of fewer than 8 bits can only be one wave's matrix_a or matrix_b. "
      "Use a wider type.");
  if constexpr (fault == 0) {
    return fragment_traits<Use, M, N, K, T, Layout, Policy>{};
  } else {
    return refused_traits{};
  }
}

template <class Use, int M, int N, int K, class T, class Layout, class Policy>
using traits_for = decltype(checked_traits<Use, M, N, K, T, Layout, Policy>());

namespace exposed {
template <int Threads>
struct whole_workgroup {
  static_assert(!splits_twins || Threads < 0,
                "cooperative: --elementwise does not support this. Build the kernel without it.");
  static_assert(Threads > 0 && Threads % 64 == 0,
                "cooperative: the workgroup's size must be a multiple of 64 threads.");
  static constexpr int waves = greater(Threads / lane_count, 1);
  static constexpr bool deals_to_all = false;
  WAVEMMA_DEVICE static int index() {
    check::team(Threads);
    return wave_index();
  }
};
}  // namespace exposed

}  // namespace detail

/// The policy of a fragment that a whole workgroup of `Threads` threads shares, to move a tile
/// between memories: each wave holds a part, dealt out so that accesses in `Order` are coalesced
/// and 16 bytes wide. Such a fragment cannot be multiplied.
template <int Threads, class Order = row_major>
using cooperative = detail::shared_by<detail::whole_workgroup<Threads>, Order>;

/// One wave's part in the product D = A x B + C of shape M x N x K.
///
/// `Use` is `matrix_a`, `matrix_b` or `accumulator`. `Layout` is the matrix's order in memory, or
/// `void` to give it with each load and store; it has no effect on the registers.
///
/// The number and order of elements depend on the target, so a fragment must not pass between host
/// and device. Accumulators of one shape have one order, whatever their type (f64 aside).
template <class Use, int M, int N, int K, class T, class Layout = void, class Policy = default_k>
struct fragment {
 private:
  using traits = detail::traits_for<Use, M, N, K, T, Layout, Policy>;

 public:
  /// The type of an element.
  using element_type = T;
  /// T, or a 32-bit word of several elements if they have fewer than 8 bits.
  using storage_element_type = typename traits::storage_type;

  /// Rows of the matrix.
  static constexpr int num_rows = traits::height;
  /// Columns of the matrix.
  static constexpr int num_cols = traits::width;
  /// Elements in each lane, padding included.
  static constexpr int num_elements = traits::count * traits::repeats;
  /// The length of `x`.
  static constexpr int num_storage_elements = traits::storage_count * traits::repeats;

  /// This lane's registers, uninitialised at first. `coord_of` says what each holds.
  alignas(detail::lesser(detail::lowest_bit(traits::bytes),
                         16)) storage_element_type x[num_storage_elements];

  /// `x[i]`.
  WAVEMMA_HOST_DEVICE storage_element_type& operator[](uint32_t i) { return x[i]; }
  /// `x[i]`, to read.
  WAVEMMA_HOST_DEVICE const storage_element_type& operator[](uint32_t i) const { return x[i]; }
};

namespace detail {

// By overload, so that types derived from a fragment are fragments too.
template <class Use, int M, int N, int K, class T, class Layout, class Policy>
WAVEMMA_HOST_DEVICE traits_for<Use, M, N, K, T, Layout, Policy> find_traits(
    const fragment<Use, M, N, K, T, Layout, Policy>*);
WAVEMMA_HOST_DEVICE void find_traits(const volatile void*);

template <class Fragment>
using traits_of = decltype(detail::find_traits(static_cast<const plain<Fragment>*>(nullptr)));

template <class T>
inline constexpr bool is_fragment = !is_same<traits_of<T>, void>;

/// Keeps a function out of overload resolution for anything else.
template <class T>
using if_fragment = enable_if<is_fragment<T>>;

/// The calling thread's index in the fragment's layout; negative if its wave takes no part.
template <class Traits>
WAVEMMA_DEVICE int thread_in() {
  return (Traits::team::index() * lane_count) + lane_index();
}

template <class Fragment, class Traits = traits_of<Fragment>>
WAVEMMA_DEVICE typename Traits::values values_of(const Fragment& frag) {
  if constexpr (Traits::repeats == 1) {
    return unpack<typename Traits::value_type, Traits::count>(frag.x);
  } else {
    return detail::bit_cast<array<typename Traits::values, Traits::repeats>>(frag.x)[0];
  }
}

template <class Fragment, class Traits = traits_of<Fragment>>
WAVEMMA_DEVICE void set_values(Fragment& frag, const typename Traits::values& values) {
  if constexpr (Traits::packed) {
    const auto words = pack<array<uint32_t, Traits::storage_count>>(values);
    copy_bytes<Traits::bytes>(frag.x, &words);
  } else {
    WAVEMMA_UNROLL
    for (int i = 0; i < Traits::repeats; ++i) {
      copy_bytes<Traits::bytes>(&frag.x[i * Traits::count], &values);
    }
  }
  check::filled(frag.x, sizeof(frag.x));
}

}  // namespace detail

/// Sets every element of `frag` to `value`, a number of any type, rounded as by `convert`.
template <class Fragment, class Value, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void fill_fragment(Fragment& frag, Value value) {
  using traits = detail::traits_of<Fragment>;
  const auto element = wavemma::convert<typename traits::value_type>(value);
  typename traits::values values;
  WAVEMMA_UNROLL
  for (int i = 0; i < traits::count; ++i) values[i] = element;
  detail::set_values(frag, values);
}

}  // namespace wavemma
