// Adds first x transpose(second) to the sums, by whichever route the target has.
//
// Each lane sees its registers as small dense matrices (see `lane_local`), and so does an
// instruction. Multiplying is then only a loop over the instruction-sized blocks of those.
#pragma once

#include <wavemma/fragment/arrangement.hpp>
#include <wavemma/fragment/relayout.hpp>

namespace wavemma::detail {

/// An operand's registers, with what they hold. Columns from `K` on are padding.
template <format F, class Order, int K>
struct operand {
  static constexpr format element_format = F;
  static constexpr int k = K;
  static constexpr int count = Order::value.element.size();
  using order = Order;
  /// The fewest elements that fill whole registers.
  using unit = array<uint32_t, granule(F) * bits_of(F) / 32>;
  using registers = array<unit, count / granule(F)>;

  registers units;

  [[nodiscard]] WAVEMMA_DEVICE auto values() const { return unpack<type_of<F>, count>(units); }

  /// Every word exclusive-ored with `flip`, as format G.
  template <format G = F>
  [[nodiscard]] WAVEMMA_DEVICE operand<G, Order, K> flipped(uint32_t flip) const {
    operand<G, Order, K> result;
    WAVEMMA_UNROLL
    for (int i = 0; i < count / granule(F); ++i) result.units[i][0] = units[i][0] ^ flip;
    return result;
  }
};

/// Columns `begin` to `begin + K` of an operand, as format F in `Order`, with zeros after them.
/// Users may have put anything in the padding, and 0 x NaN is not 0.
template <format F, class Order, int K, class Operand>
WAVEMMA_DEVICE operand<F, Order, K> prepare(const Operand& given, [[maybe_unused]] int begin = 0) {
  using result = operand<F, Order, K>;
  using place = coordinates<Order>;
  if constexpr (is_same<result, Operand> && place::width == K) {
    return given;
  } else {
    auto values = detail::relayout<typename Operand::order, Order>(given.values(), {0, begin});
    if constexpr (place::width > K) {
      const int lane = place::lane::col(lane_index());
      WAVEMMA_UNROLL
      for (int i = 0; i < result::count; ++i) {
        if (lane + place::element::col(i) >= K)
          values[i] = zero<type_of<Operand::element_format>>();
      }
    }
    return {pack<typename result::registers>(detail::convert_all<type_of<F>>(values))};
  }
}

template <class Layout>
struct local_layout {
  static constexpr layout value = lane_local(Layout::value.element);
};

template <int Row, bool IsA, format F>
struct instruction_operand {
  static constexpr layout value =
      lane_local(operand_layout(this_target(), instruction_row<Row>::info, IsA, F).element);
};

template <int Row>
struct instruction_sums {
  static constexpr layout value =
      lane_local(accumulator_layout(this_target(), instruction_row<Row>::info).element);
};

template <class Whole, class Block, int Step, class Visit, int... I>
WAVEMMA_DEVICE void visit_from(int first, Visit visit, sequence<I...> /*all*/) {
  using block = typename coordinates<Block>::element;
  (visit(I, first + constant<owners<Whole>::element(block::at(I * Step)) / Step>::value), ...);
}

/// Calls `visit(i, index)` for every `Step`th element i of a `Block`, with its index in `Whole`
/// if it is there. The block stands at `position`, counted in blocks.
template <class Whole, class Block, int Step, class Visit>
WAVEMMA_DEVICE void for_each_in_block(coord position, Visit visit) {
  using block = coordinates<Block>;
  const coord origin{position.row * block::height, position.col * block::width};
  constexpr int count = block::element::size / Step;
  if constexpr (coordinates<Whole>::height % block::height == 0 &&
                coordinates<Whole>::width % block::width == 0) {
    // The same, in a fraction of the time to compile.
    detail::visit_from<Whole, Block, Step>(owners<Whole>::element(origin) / Step, visit,
                                           make_sequence<count>{});
  } else {
    written_out<count>([&](int i) WAVEMMA_LAMBDA {
      const coord at = origin + block::element::at(i * Step);
      if (owners<Whole>::covers(at)) visit(i, owners<Whole>::element(at) / Step);
    });
  }
}

template <class Whole, class Block, int Step, class T, int Count>
WAVEMMA_DEVICE auto gather_block(const array<T, Count>& whole, coord position) {
  array<T, coordinates<Block>::element::size / Step> block{};
  for_each_in_block<Whole, Block, Step>(
      position, [&](int i, int index) WAVEMMA_LAMBDA { block[i] = whole[index]; });
  return block;
}

struct no_scales {
  WAVEMMA_DEVICE lane_scales operator()(int /*first*/, int /*second*/, int /*step*/) const {
    return {};
  }
};

/// Both operands are in formats that `Row` takes, and in one order of K.
template <int Row, class Geometry, class T, int Count, class First, class Second,
          class Scales = no_scales>
WAVEMMA_DEVICE void issue_all(array<T, Count>& sums, const First& first, const Second& second,
                              Scales scales = {}) {
  constexpr format fa = First::element_format;
  constexpr format fb = Second::element_format;
  using whole_a = local_layout<typename First::order>;
  using whole_b = local_layout<typename Second::order>;
  using whole_c = local_layout<sum_order<Geometry>>;
  using block_a = instruction_operand<Row, true, fa>;
  using block_b = instruction_operand<Row, false, fb>;
  using block_c = instruction_sums<Row>;
  constexpr int steps = ceil_div(coordinates<whole_a>::width, coordinates<block_a>::width);
  constexpr int down = ceil_div(coordinates<whole_a>::height, coordinates<block_a>::height);
  constexpr int across = ceil_div(coordinates<whole_b>::height, coordinates<block_b>::height);
  constexpr bool narrow = coordinates<whole_b>::height < coordinates<block_b>::height;
  // Such an instruction would also cut the total so far, so that is added to in f32.
  constexpr bool promotes = this_target().cuts_fp8_sums() && bits_of(fa) == 8 && is_float(fa);

  // K is outermost, so that an instruction does not wait for the one before it.
  written_out<steps * down * across>([&](int n) WAVEMMA_LAMBDA {
    const int step = n / (down * across);
    const coord tile{n / across % down, n % across};
    const auto before = gather_block<whole_c, block_c, 1>(sums, tile);
    const auto block = issue<Row, fa, fb, narrow>(
        gather_block<whole_a, block_a, granule(fa)>(first.units, {tile.row, step}),
        gather_block<whole_b, block_b, granule(fb)>(second.units, {tile.col, step}),
        promotes ? decltype(before){} : before, scales(tile.row, tile.col, step));
    for_each_in_block<whole_c, block_c, 1>(tile, [&](int i, int index) WAVEMMA_LAMBDA {
      if constexpr (promotes) {
        sums[index] += block[i];
      } else {
        sums[index] = block[i];
      }
    });
  });
}

WAVEMMA_DEVICE int32_t wrapping_add(int32_t a, uint32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + b);
}

/// u8 on a signed instruction. With a = a' + 128 and b = b' + 128,
/// a . b = a' . b' + 128 (a' . 1 + 1 . b') + 16384 K. The compiler shares each sum among its tiles.
template <int Row, class Geometry, int Count, class First, class Second>
WAVEMMA_DEVICE void issue_with_offsets(array<int32_t, Count>& sums, const First& first,
                                       const Second& second) {
  constexpr bool offset_a = First::element_format == format::u8;
  constexpr bool offset_b = Second::element_format == format::u8;
  const auto a = first.template flipped<format::i8>(offset_a ? 0x80808080 : 0);
  const auto b = second.template flipped<format::i8>(offset_b ? 0x80808080 : 0);
  array<int32_t, Count> sum_a{};
  array<int32_t, Count> sum_b{};
  issue_all<Row, Geometry>(sums, a, b);
  if constexpr (offset_b)
    issue_all<Row, Geometry>(sum_a, a, plain<decltype(b)>{}.flipped(0x01010101));
  if constexpr (offset_a)
    issue_all<Row, Geometry>(sum_b, plain<decltype(a)>{}.flipped(0x01010101), b);
  constexpr int both = offset_a && offset_b ? 128 * coordinates<typename First::order>::width : 0;
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) {
    sums[i] = wrapping_add(sums[i], 128 * static_cast<uint32_t>(sum_a[i] + sum_b[i] + both));
  }
}

/// Calls `visit(i, a, b)` for each sum i, with column `k` of its row of each operand.
template <class Geometry, class FirstOrder, class SecondOrder, class A, class B, class Visit>
WAVEMMA_DEVICE void for_each_pair(const A& first, const B& second, int k, Visit visit) {
  using local = typename coordinates<local_layout<sum_order<Geometry>>>::element;
  using down = projected_layout<sum_order<Geometry>, true>;
  using across = transposed_layout<projected_layout<sum_order<Geometry>, false>>;
  const auto a = detail::relayout<FirstOrder, down>(first, {0, k});
  const auto b = detail::relayout<SecondOrder, across>(second, {0, k});
  WAVEMMA_UNROLL
  for (int i = 0; i < local::size; ++i) visit(i, a[local::row(i)], b[local::col(i)]);
}

/// With no matrix instruction: an outer product for each k.
template <class Geometry, class T, int Count, class First, class Second>
WAVEMMA_DEVICE void multiply_by_vectors(array<T, Count>& sums, const First& first,
                                        const Second& second) {
  const auto a = detail::convert_all<T>(first.values());
  const auto b = detail::convert_all<T>(second.values());
  unrolled<First::k>([&](int k) WAVEMMA_LAMBDA {
    for_each_pair<Geometry, typename First::order, typename Second::order>(
        a, b, k, [&](int i, T x, T y) WAVEMMA_LAMBDA {
          if constexpr (is_same<T, int32_t>) {
            sums[i] = wrapping_add(sums[i], static_cast<uint32_t>(x * y));
          } else {
            sums[i] += x * y;
          }
        });
  });
}

template <class Geometry, format A, format B, format Sum, int K, bool Scaled = false>
struct route_for {
  static constexpr route value =
      choose_route(instruction_table<>::rows, this_target(),
                   {A, B, Sum, Geometry::side, Geometry::first, K, Scaled});
  static constexpr int row = value.row;
  static constexpr format a = value.a;
  static constexpr format b = value.b;
  static constexpr bool native = value.native;
  using sum = type_of<value.sum>;

  WAVEMMA_DEVICE static void announce([[maybe_unused]] bool as_asked = true) {
#if defined(WAVEMMA_MODEL)
    check::multiplies(row < 0 ? "vector instructions" : instruction_table<>::rows[row].name,
                      native && as_asked);
#endif
  }
};

/// The order in which an instruction with scales, or with operands of two widths, wants K.
template <class Geometry, bool First, int K, format F>
using exact_order = operand_order<Geometry, First, round_up(ceil_div(K, Geometry::shares), 32),
                                  wide_k_run(bits_of(F)), granule(F)>;

/// `Own`, if it has K in the order of `Like`; otherwise that order.
template <class Geometry, bool First, class Own, class Like, format F>
using order_like = conditional<Own::depth == Like::depth && Own::run == Like::run, Own,
                               operand_order<Geometry, First, Like::depth, Like::run, granule(F)>>;

/// The sums have the type that the route wants.
template <class Route, class Geometry, class Sums, class First, class Second>
WAVEMMA_DEVICE void multiply(Sums& sums, const First& first, const Second& second) {
  constexpr int k = First::k;
  constexpr format own_a = First::element_format;
  constexpr format own_b = Second::element_format;
  if constexpr (Route::row < 0) {
    multiply_by_vectors<Geometry>(sums, first, second);
  } else if constexpr (bits_of(Route::a) != bits_of(Route::b)) {
    issue_all<Route::row, Geometry>(
        sums, prepare<Route::a, exact_order<Geometry, true, k, Route::a>, k>(first),
        prepare<Route::b, exact_order<Geometry, false, k, Route::b>, k>(second));
  } else {
    // The operand with more registers stays where it is.
    using like = typename conditional<(bits_of(own_a) >= bits_of(own_b)), First, Second>::order;
    using order_a = order_like<Geometry, true, typename First::order, like, Route::a>;
    using order_b = order_like<Geometry, false, typename Second::order, like, Route::b>;
    if constexpr (holds(Route::a, own_a) && holds(Route::b, own_b)) {
      issue_all<Route::row, Geometry>(sums, prepare<Route::a, order_a, k>(first),
                                      prepare<Route::b, order_b, k>(second));
    } else {
      issue_with_offsets<Route::row, Geometry>(sums, prepare<own_a, order_a, k>(first),
                                               prepare<own_b, order_b, k>(second));
    }
  }
}

}  // namespace wavemma::detail
