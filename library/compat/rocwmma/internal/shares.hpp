// How rocWMMA 1's cooperative calls keep a wave's share in a fragment of the full size.
//
// A wave takes a band of rows (of columns, for matrix_b), whatever the layout, so no transform has
// to move data between waves. The fragment holds the band twice: dealt out for row-major memory,
// and then for column-major. So a share's registers do not depend on its layout, and a transform
// need not know whether it has a share or a whole fragment, which their types do not tell.
// A store uses one of the two, and the compiler drops the load of the other.
#pragma once

#include <rocwmma/internal/transforms.hpp>
#include <wavemma/fragment/load_store.hpp>

namespace wavemma::detail::roc {

/// A fragment that was loaded in the other layout. A share is stored as it was dealt out for that,
/// since it is the load from global memory that most needs to be coalesced.
template <class Fragment>
struct reordered : Fragment {
  using Fragment::operator=;
};

/// Whether a fragment is no larger than the blocks that programs cast to register files.
template <class Traits>
inline constexpr bool is_block = Traits::height <= 32 && Traits::width <= 32;

/// Marks the register file of a larger fragment, whose shares are not parts of that file.
struct whole_file : own_wave {};

template <class Fragment, class File = traits_of<rocwmma::apply_register_file_t<Fragment>>>
using file_v1 =
    conditional<is_block<traits_of<Fragment>>, rocwmma::apply_register_file_t<Fragment>,
                respelled<fragment<matrix_b, 1, File::n, File::k, typename File::element_type, void,
                                   shared_by<whole_file, col_major>>,
                          typename File::memory_order>>;

template <class Fragment, uint32_t Waves, bool Reordered = false>
class shares_of {
  static constexpr bool is_b = is_same<typename traits_of<Fragment>::use, matrix_b>;
  // matrix_b is handled as its transpose, so that applyTranspose keeps a share intact.
  using upright = conditional<is_b, rocwmma::apply_transpose_t<Fragment>, Fragment>;
  using traits = traits_of<upright>;
  using element = typename traits::element_type;
  using order = typename traits::memory_order;

  // Programs cast the share of a block to a register file, store that, and read it
  // back whole. So neither is divided.
  static constexpr bool is_file = traits::n == 1 && traits::height == lane_count;
  static_assert(Waves == 1 || !is_same<typename traits::team, whole_file>,
                "cooperative call: this is the register file of a fragment with over 32 rows "
                "or columns. Pass the fragment itself, or use smaller ones.");
  static_assert(is_order<order> && Waves > 0 &&
                    (!traits::shared || is_same<typename traits::team, whole_file> ||
                     (is_file && is_same<typename traits::team, own_wave>)),
                "cooperative call: use a fragment with a layout and the default scheduler, and at "
                "least one wave.");

  template <uint32_t Bands, class Order>
  using band_for = fragment<accumulator, traits::height / Bands, traits::width, 1, element, order,
                            shared_by<own_wave, Order>>;

  /// A power of two. Bands stay 16 bytes high, and must fit in the fragment.
  template <uint32_t Bands = rocwmma::next_pow2(Waves + 1) / 2>
  WAVEMMA_CONSTEXPR static uint32_t count_bands() {
    if constexpr (Bands == 1 || is_block<traits> || is_file) {
      return 1;
    } else if constexpr (traits::height * sizeof(element) % (16 * Bands) != 0) {
      return count_bands<Bands / 2>();
    } else {
      constexpr int both =
          band_for<Bands, row_major>::num_elements + band_for<Bands, col_major>::num_elements;
      return both <= traits::count ? Bands : 1;
    }
  }

 public:
  /// How many of the waves take part. If only one does, it holds an ordinary fragment.
  static constexpr uint32_t count = count_bands();

  /// A wave with no share goes on to transform its fragment as the others do, so that needs values.
  WAVEMMA_DEVICE static void sit_out(Fragment& frag) { fill_fragment(frag, 0); }

  template <class Data>
  WAVEMMA_DEVICE static void load(Fragment& frag, const Data* data, uint32_t ldm, uint32_t wave,
                                  call_site site) {
    if (count < Waves && wave >= count) return sit_out(frag);
    if constexpr (count == 1) {
      load_matrix_sync(frag, data, ldm, site);
    } else {
      typename traits::values values{};
      load_band<row_major>(values, data + offset(wave, ldm), ldm, site);
      load_band<col_major>(values, data + offset(wave, ldm), ldm, site);
      upright both;
      set_values(both, values);
      frag = Fragment{turned(both)};
    }
  }

  template <class Data>
  WAVEMMA_DEVICE static void store(Data* data, const Fragment& frag, uint32_t ldm, uint32_t wave,
                                   call_site site) {
    if (count < Waves && wave >= count) return;
    if constexpr (count == 1) {
      store_matrix_sync(data, frag, ldm, site);
    } else {
      using dealt = conditional<Reordered, flipped_order<order>, order>;
      store_matrix_sync(data + offset(wave, ldm),
                        with_registers_of<band_for<count, dealt>, first<dealt>()>(turned(frag)),
                        ldm, site);
    }
  }

 private:
  /// Where the band that is dealt out for `Order` starts among the elements.
  template <class Order>
  WAVEMMA_CONSTEXPR static int first() {
    return is_same<Order, row_major> ? 0 : band_for<count, row_major>::num_elements;
  }

  template <class Order, class Data>
  WAVEMMA_DEVICE static void load_band(typename traits::values& values, const Data* data,
                                       uint32_t ldm, call_site site) {
    band_for<count, Order> band;
    load_matrix_sync(band, data, ldm, site);
    copy_bytes<sizeof(band.x)>(&values[first<Order>()], band.x);
  }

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
};

template <class Fragment, uint32_t Waves>
class shares_of<reordered<Fragment>, Waves> : public shares_of<Fragment, Waves, true> {};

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
