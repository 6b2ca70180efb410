// How rocWMMA 1's cooperative calls keep a wave's share in a fragment of the full size.
//
// A wave takes a band of rows (of columns, for matrix_b), whatever the layout, so no transform has
// to move data between waves. The band is a coalesced fragment, kept in the first elements.
#pragma once

#include <rocwmma/internal/transforms.hpp>
#include <wavemma/fragment/load_store.hpp>
#include <wavemma/fragment/relayout.hpp>

namespace wavemma::detail::roc {

/// A fragment whose share is still dealt out for the other layout. Storing it costs nothing extra.
template <class Fragment, uint32_t Waves>
struct reordered;

template <class Fragment, uint32_t Waves, bool Reordered = false>
class shares_of {
  static constexpr bool is_b = is_same<typename traits_of<Fragment>::use, matrix_b>;
  // matrix_b is handled as its transpose, so that applyTranspose keeps a share intact.
  using upright = conditional<is_b, rocwmma::apply_transpose_t<Fragment>, Fragment>;
  using traits = traits_of<upright>;
  using element = typename traits::element_type;
  using order = typename traits::memory_order;
  static_assert(is_order<order> && !traits::shared && Waves > 0,
                "cooperative call: use a fragment with a layout and the default scheduler, and at "
                "least one wave.");

  template <uint32_t Bands, class Order>
  using band_for = fragment<accumulator, traits::height / Bands, traits::width, 1, element, order,
                            shared_by<own_wave, Order>>;

  /// A power of two. Bands stay 16 bytes high, and must fit in the fragment.
  template <uint32_t Bands = rocwmma::next_pow2(Waves + 1) / 2>
  WAVEMMA_CONSTEXPR static uint32_t count_bands() {
    if constexpr (Bands == 1) {
      return 1;
    } else if constexpr (traits::height * sizeof(element) % (16 * Bands) != 0) {
      return count_bands<Bands / 2>();
    } else {
      constexpr bool fits = band_for<Bands, row_major>::num_elements <= traits::count &&
                            band_for<Bands, col_major>::num_elements <= traits::count;
      return fits ? Bands : 1;
    }
  }

 public:
  /// How many of the waves take part. If only one does, it holds an ordinary fragment.
  static constexpr uint32_t count = count_bands();

  template <class Data>
  WAVEMMA_DEVICE static void load(Fragment& frag, const Data* data, uint32_t ldm, uint32_t wave,
                                  call_site site) {
    if (count < Waves && wave >= count) return;
    band share;
    load_matrix_sync(share, data + offset(wave, ldm), ldm, site);
    frag = holding(share);
  }

  template <class Data>
  WAVEMMA_DEVICE static void store(Data* data, const Fragment& frag, uint32_t ldm, uint32_t wave,
                                   call_site site) {
    if (count < Waves && wave >= count) return;
    store_matrix_sync(data + offset(wave, ldm), held_in(frag), ldm, site);
  }

  /// The same share, dealt out for the fragment's own layout.
  WAVEMMA_DEVICE static Fragment settled(const Fragment& frag) {
    if constexpr (count == 1) {
      return frag;
    } else {
      using result = band_for<count, order>;
      result share;
      set_values(share,
                 relayout<typename traits_of<band>::order, typename traits_of<result>::order>(
                     values_of(held_in(frag))));
      return holding(share);
    }
  }

 private:
  using band = conditional<count == 1, upright,
                           band_for<count, conditional<Reordered, flipped_order<order>, order>>>;

  WAVEMMA_DEVICE static size_t offset(uint32_t wave, uint32_t ldm) {
    return size_t{wave % count} * (traits::height / count) * (is_same<order, row_major> ? ldm : 1);
  }

  template <class Any>
  WAVEMMA_DEVICE static auto turned(const Any& frag) {
    if constexpr (is_b) {
      return rocwmma::apply_transpose(frag);
    } else {
      return frag;
    }
  }
  template <class Band>
  WAVEMMA_DEVICE static Fragment holding(const Band& share) {
    return {turned(with_registers_of<upright>(share))};
  }
  WAVEMMA_DEVICE static band held_in(const Fragment& frag) {
    return with_registers_of<band>(turned(frag));
  }
};

template <class Fragment, uint32_t Waves>
struct reordered {
  Fragment held;

  /// Giving it the plain type moves elements between lanes.
  WAVEMMA_DEVICE operator Fragment() const {
    const check::call call("applyDataLayout", call_site::here());
    return shares_of<Fragment, Waves, true>::settled(held);
  }
};

// Usually a whole fragment, but it may be a share whose wave count is known only at run time.
template <class Fragment>
struct reordered<Fragment, 1> : Fragment {
  using Fragment::operator=;
};

template <class Fragment, uint32_t Waves>
WAVEMMA_DEVICE Fragment registers_in(const reordered<Fragment, Waves>& frag) {
  if constexpr (Waves == 1) {
    return frag;
  } else {
    return frag.held;
  }
}

template <class Fragment, uint32_t Given, uint32_t Waves>
class shares_of<reordered<Fragment, Given>, Waves> : public shares_of<Fragment, Waves, true> {
 public:
  template <class Data>
  WAVEMMA_DEVICE static void store(Data* data, const reordered<Fragment, Given>& frag, uint32_t ldm,
                                   uint32_t wave, call_site site) {
    shares_of<Fragment, Waves, true>::store(data, registers_in(frag), ldm, wave, site);
  }
};

/// Calls `go` with the `shares_of` for a number of waves that is known at run time.
template <class Fragment, uint32_t Most = 32, class Go>
WAVEMMA_DEVICE void with_shares([[maybe_unused]] uint32_t waves, Go go) {
  constexpr uint32_t count = shares_of<Fragment, Most>::count;
  if constexpr (count > 1) {
    if (waves < count) return with_shares<Fragment, count / 2>(waves, go);
  }
  go(shares_of<Fragment, count>{});
}

}  // namespace wavemma::detail::roc
