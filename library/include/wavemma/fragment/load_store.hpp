// Loads and stores of fragments.
//
// Every lane of the wave calls these together, with the same arguments. They are not barriers:
// synchronize first if another wave wrote the data.
//
// `data` points to the matrix's first element, in global or shared memory. It needs only its
// element's alignment. If that type is not the fragment's, elements are converted as by `convert`.
// Types of fewer than 8 bits are packed from bit 0 up, and take a pointer to void or to an integer.
// `ldm` counts the elements from one row to the next (column, if column-major).
// With `bounds`, elements outside them read as zero, and their memory is never touched.
#pragma once

#include <wavemma/fragment/fragment.hpp>
#include <wavemma/fragment/packed_transfer.hpp>

namespace wavemma {
namespace detail {

/// A fragment as memory in the given order sees it.
template <class Traits, bool ByCols>
struct oriented {
  using order = transposed_if<typename Traits::order, ByCols>;
  static constexpr int height = ByCols ? Traits::width : Traits::height;
  static constexpr int width = ByCols ? Traits::height : Traits::width;

  WAVEMMA_DEVICE static unbounded limit(unbounded given) { return given; }
  WAVEMMA_DEVICE static coord limit(bounds given) {
    return within<height, width>(ByCols ? coord{given.cols, given.rows}
                                        : coord{given.rows, given.cols});
  }
  template <class Limit>
  WAVEMMA_DEVICE static coord size(Limit given) {
    return within<height, width>(limit(given));
  }
};

/// `thread_in`. An accumulator's rows are far apart in an epilogue, and seldom in a main loop.
template <class Traits, class Memory>
WAVEMMA_DEVICE int thread_for([[maybe_unused]] const Memory& memory,
                              [[maybe_unused]] bool to_store) {
  if constexpr (Memory::can_be_based && is_same<typename Traits::use, accumulator> &&
                !Traits::shared) {
    if (!memory.is_near({1, 0}) && memory.is_global()) return lane_index_anew(to_store);
  }
  // clang takes lane_index for convergent, and so leaves a tile's swizzle inside the caller's loop.
  if constexpr (Memory::is_tile && !Traits::shared && this_target().counts_lanes()) {
    return static_cast<int>(static_cast<uint32_t>(thread_index()) % lane_count);
  }
  return thread_in<Traits>();
}

template <bool ByCols, class Fragment, class Memory, class Limit>
WAVEMMA_DEVICE void load_from(Fragment& frag, const Memory& memory, Limit given) {
  using traits = traits_of<Fragment>;
  using view = oriented<traits, ByCols>;
  const int thread = detail::thread_for<traits>(memory, false);
  // A wave that takes no part keeps what it had, which is then no mistake.
  if (traits::shared && thread < 0) return check::filled(frag.x, traits::bytes);
  typename traits::values values;
  check::begin(memory.describe(view::size(given)), check::access::read);
  read_matrix<typename view::order, view::height, view::width>(values, memory, thread,
                                                               view::limit(given));
  check::end();
  if constexpr (traits::team::deals_to_all) {
    if ((thread & coordinates<typename traits::order>::copies) != 0) values = {};
  }
  detail::set_values(frag, values);
}

template <bool ByCols, check::access Kind, class Fragment, class Memory, class Limit>
WAVEMMA_DEVICE void store_to(const Memory& memory, const Fragment& frag, Limit given) {
  using traits = traits_of<Fragment>;
  using view = oriented<traits, ByCols>;
  const int thread = detail::thread_for<traits>(memory, true);
  if (traits::shared && thread < 0) return;
  check::used(frag.x, traits::bytes, 0, "a fragment");
  check::begin(memory.describe(view::size(given)), Kind);
  write_matrix<typename view::order, view::height, view::width, Kind>(
      detail::values_of(frag), memory, thread, view::limit(given));
  check::end();
}

template <class Traits, bool ByCols, class Byte, int Alignment,
          class View = oriented<Traits, ByCols>>
using packed_transfer_for =
    packed_transfer<typename View::order, View::height, View::width, Traits::bits, Byte, Alignment>;

template <bool ByCols, class Fragment, class Pointer, class Limit>
WAVEMMA_DEVICE void load(Fragment& frag, Pointer from, size_t ldm, Limit given) {
  using traits = traits_of<Fragment>;
  if constexpr (traits::packed) {
    using view = oriented<traits, ByCols>;
    const packed_transfer_for<traits, ByCols, const uint8_t, Pointer::alignment> transfer{
        reinterpret_cast<const uint8_t*>(from.data), ldm, view::size(given)};
    check::begin(transfer.describe(), check::access::read);
    const auto words = transfer.read(view::limit(given));
    check::end();
    copy_bytes<traits::bytes>(frag.x, &words);
    check::filled(frag.x, traits::bytes);
  } else {
    using memory = strided_memory<const typename Pointer::pointee, Pointer::alignment>;
    load_from<ByCols>(frag, memory{from.data, ldm}, given);
  }
}

template <bool ByCols, class Pointer, class Fragment, class Limit>
WAVEMMA_DEVICE void store(Pointer to, const Fragment& frag, size_t ldm, Limit given) {
  using traits = traits_of<Fragment>;
  if constexpr (traits::packed) {
    using view = oriented<traits, ByCols>;
    using transfer_type = packed_transfer_for<traits, ByCols, uint8_t, Pointer::alignment>;
    const transfer_type transfer{reinterpret_cast<uint8_t*>(to.data), ldm, view::size(given)};
    check::used(frag.x, traits::bytes, 0, "a fragment");
    check::begin(transfer.describe(), check::access::write);
    transfer.write(detail::bit_cast<typename transfer_type::words>(frag.x), view::limit(given));
    check::end();
  } else {
    using memory = strided_memory<typename Pointer::pointee, Pointer::alignment>;
    store_to<ByCols, Pointer::writes>(memory{to.data, ldm}, frag, given);
  }
}

template <class Fragment, class Value>
WAVEMMA_DEVICE void fill_outside(Fragment& frag, bounds limit, Value fill) {
  using traits = traits_of<Fragment>;
  using place = coordinates<typename traits::order>;
  const coord lane = place::lane::at(thread_in<traits>());
  const auto element = wavemma::convert<typename traits::value_type>(fill);
  auto values = detail::values_of(frag);
  unrolled<traits::count>([&](int i) WAVEMMA_LAMBDA {
    const coord at = lane + place::element::at(i);
    values[i] = at.row < limit.rows && at.col < limit.cols ? values[i] : element;
  });
  detail::set_values(frag, values);
}

template <class T>
using if_number = enable_if<format_of<T> != format::none>;

/// The layout in a fragment's type, as a value; a `type_is<void>` if there is none.
template <class Fragment, class Order = typename traits_of<Fragment>::memory_order>
using own_order = conditional<is_order<Order>, Order, type_is<void>>;

/// Calls `go(constant<whether column-major>)`.
template <class Order, class Go>
WAVEMMA_DEVICE void with_order(Order /*order*/, Go go) {
  go(constant<is_same<Order, col_major>>{});
}
template <class Go>
WAVEMMA_DEVICE void with_order(layout_t order, Go go) {
  if (order == mem_row_major) {
    go(constant<0>{});
  } else {
    go(constant<1>{});
  }
}

/// Reports a pointer to T that does not suit a fragment. Returns whether it does.
template <class Traits, class T>
WAVEMMA_CONSTEXPR bool check_pointee() {
  constexpr format own = Traits::element_format;
  constexpr format stored = format_of<T>;
  constexpr int fault = Traits::packed ? (is_packed(stored) ? 1 : (is_float(stored) ? 2 : 0))
                        : stored == format::none || is_packed(stored) ? 2
                        : may_hold_bits_of<T>(own)                    ? 3
                                                                      : 0;
  static_assert(fault != 1,
                "load or store: an array of this type has a byte for each element, but a fragment "
                "moves packed bits. If the memory is packed, pass a pointer to uint8_t or void.");
  static_assert(fault != 2,
                "load or store: only element types of 8 bits or more convert. Use a fragment of "
                "the pointer's type, and fragment_cast.");
  static_assert(fault != 3,
                "load or store: these integers could be the elements' bits or their values. For "
                "bits, cast the pointer to the fragment's element type. For values, use a fragment "
                "of the pointer's type, and fragment_cast.");
  return fault == 0;
}

template <class Order>
inline constexpr bool has_order = is_order<Order> || is_same<Order, layout_t>;

template <class Fragment, class Pointer, class Order, class Limit>
WAVEMMA_DEVICE void checked_load(Fragment& frag, Pointer from, size_t ldm, Order order, Limit limit,
                                 call_site site) {
  using traits = traits_of<Fragment>;
  constexpr int fault = is_const<Fragment> ? 1 : (has_order<Order> ? 0 : 2);
  static_assert(fault != 1, "load_matrix_sync: the fragment is const. Load into one that is not.");
  static_assert(fault != 2,
                "load_matrix_sync: the fragment has no layout. Pass mem_row_major or mem_col_major "
                "after ldm, or put row_major or col_major in its type.");
  static_assert(fault != 0 || Pointer::writes != check::access::atomic,
                "load_matrix_sync: adding_to is for stores. Pass the plain pointer.");
  if constexpr (fault == 0 && check_pointee<traits, typename Pointer::pointee>()) {
    const check::call call("load_matrix_sync", site);
    with_order(order, [&](auto by_cols) WAVEMMA_LAMBDA {
      load<decltype(by_cols)::value != 0>(frag, from, ldm, limit);
    });
  }
}

template <class Pointer, class Fragment, class Order, class Limit>
WAVEMMA_DEVICE void checked_store(Pointer to, const Fragment& frag, size_t ldm, Order order,
                                  Limit limit, call_site site) {
  using traits = traits_of<Fragment>;
  constexpr int fault = is_const<typename Pointer::pointee>                          ? 1
                        : !has_order<Order>                                          ? 2
                        : traits::packed && Pointer::writes == check::access::atomic ? 3
                                                                                     : 0;
  static_assert(fault != 1,
                "store_matrix_sync: the pointer is to const. Pass one that can be written.");
  static_assert(
      fault != 2,
      "store_matrix_sync: the fragment has no layout. Pass mem_row_major or mem_col_major "
      "after ldm, or put row_major or col_major in its type.");
  static_assert(fault != 3,
                "store_matrix_sync: adding_to needs elements of 8 bits or more. Use a wider type.");
  if constexpr (fault == 0 && check_pointee<traits, typename Pointer::pointee>()) {
    const check::call call("store_matrix_sync", site);
    with_order(order, [&](auto by_cols) WAVEMMA_LAMBDA {
      store<decltype(by_cols)::value != 0>(to, frag, ldm, limit);
    });
  }
}

}  // namespace detail

/// Loads `frag` from the matrix at `data`, in the order that the fragment's type names.
template <class Fragment, class Pointer, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, Pointer data, size_t ldm,
                                     detail::call_site site = detail::call_site::here()) {
  detail::checked_load(frag, detail::as_pointer(data), ldm, detail::own_order<Fragment>{},
                       detail::unbounded{}, site);
}

/// Loads from a matrix in the given order.
template <class Fragment, class Pointer, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, Pointer data, size_t ldm, layout_t order,
                                     detail::call_site site = detail::call_site::here()) {
  detail::checked_load(frag, detail::as_pointer(data), ldm, order, detail::unbounded{}, site);
}

/// Loads the part that is within `limit`, and zeros for the rest.
template <class Fragment, class Pointer, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, Pointer data, size_t ldm, bounds limit,
                                     detail::call_site site = detail::call_site::here()) {
  detail::checked_load(frag, detail::as_pointer(data), ldm, detail::own_order<Fragment>{}, limit,
                       site);
}

/// Loads the part that is within `limit`, from a matrix in the given order.
template <class Fragment, class Pointer, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, Pointer data, size_t ldm, layout_t order,
                                     bounds limit,
                                     detail::call_site site = detail::call_site::here()) {
  detail::checked_load(frag, detail::as_pointer(data), ldm, order, limit, site);
}

/// Loads the part that is within `limit`, and the number `fill` for the rest.
template <class Fragment, class Pointer, class Value, detail::if_fragment<Fragment> = 0,
          detail::if_number<Value> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, Pointer data, size_t ldm, bounds limit,
                                     Value fill,
                                     detail::call_site site = detail::call_site::here()) {
  load_matrix_sync(frag, data, ldm, limit, site);
  detail::fill_outside(frag, limit, fill);
}

/// The same from a matrix in the given order.
template <class Fragment, class Pointer, class Value, detail::if_fragment<Fragment> = 0,
          detail::if_number<Value> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& frag, Pointer data, size_t ldm, layout_t order,
                                     bounds limit, Value fill,
                                     detail::call_site site = detail::call_site::here()) {
  load_matrix_sync(frag, data, ldm, order, limit, site);
  detail::fill_outside(frag, limit, fill);
}

// A layout_t would pass for an `ldm` of 0 or 1. These only refuse, so the manual omits them.
/// \cond
template <class Fragment, class Pointer, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void load_matrix_sync(Fragment& /*frag*/, Pointer /*data*/, layout_t /*order*/) {
  static_assert(!detail::is_fragment<Fragment>,
                "load_matrix_sync: ldm is missing. Pass it before the layout.");
}
template <class Pointer, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(Pointer /*data*/, const Fragment& /*frag*/,
                                      layout_t /*order*/) {
  static_assert(!detail::is_fragment<Fragment>,
                "store_matrix_sync: ldm is missing. Pass it before the layout.");
}
/// \endcond

/// Stores `frag` to the matrix at `data`, in the order that the fragment's type names.
template <class Pointer, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(Pointer data, const Fragment& frag, size_t ldm,
                                      detail::call_site site = detail::call_site::here()) {
  detail::checked_store(detail::as_pointer(data), frag, ldm, detail::own_order<Fragment>{},
                        detail::unbounded{}, site);
}

/// Stores to a matrix in the given order.
template <class Pointer, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(Pointer data, const Fragment& frag, size_t ldm,
                                      layout_t order,
                                      detail::call_site site = detail::call_site::here()) {
  detail::checked_store(detail::as_pointer(data), frag, ldm, order, detail::unbounded{}, site);
}

/// Stores the part that is within `limit`.
template <class Pointer, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(Pointer data, const Fragment& frag, size_t ldm, bounds limit,
                                      detail::call_site site = detail::call_site::here()) {
  detail::checked_store(detail::as_pointer(data), frag, ldm, detail::own_order<Fragment>{}, limit,
                        site);
}

/// Stores the part that is within `limit`, to a matrix in the given order.
template <class Pointer, class Fragment, detail::if_fragment<Fragment> = 0>
WAVEMMA_DEVICE void store_matrix_sync(Pointer data, const Fragment& frag, size_t ldm,
                                      layout_t order, bounds limit,
                                      detail::call_site site = detail::call_site::here()) {
  detail::checked_store(detail::as_pointer(data), frag, ldm, order, limit, site);
}

}  // namespace wavemma
