// How rocWMMA 1's cooperative calls keep a wave's share in a fragment of the full size.
//
// A wave takes a band of rows (of columns, for matrix_b), whatever the layout, so no transform has
// to move data between waves. The band is dealt out for row-major memory (for matrix_b,
// column-major). So a share's registers do not depend on its layout, and a transform need not know
// whether it has a share or a whole fragment, which their types do not tell.
#pragma once

#include <rocwmma/internal/transforms.hpp>
#include <wavemma/fragment/load_store.hpp>

namespace wavemma::detail::roc {

/// Whether a fragment is no larger than the blocks that programs cast to register files. A file's
/// type tells only its size, so the shape must not matter.
template <class Traits>
inline constexpr bool is_block = Traits::count * lane_count <= 32 * 32;

template <class Fragment, uint32_t Waves>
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
  static_assert(is_order<order> && Waves > 0 &&
                    (!traits::shared || (is_file && is_same<typename traits::team, own_wave>)),
                "cooperative call: use a fragment with a layout and the default scheduler, and at "
                "least one wave.");

  template <uint32_t Bands>
  using band_for = fragment<accumulator, traits::height / Bands, traits::width, 1, element, order,
                            shared_by<own_wave, row_major>>;

  /// A power of two. Bands stay 16 bytes high, and must fit in the fragment.
  template <uint32_t Bands = rocwmma::next_pow2(Waves + 1) / 2>
  WAVEMMA_CONSTEXPR static uint32_t count_bands() {
    if constexpr (Bands == 1 || is_block<traits> || is_file) {
      return 1;
    } else if constexpr (traits::height * sizeof(element) % (16 * Bands) != 0) {
      return count_bands<Bands / 2>();
    } else {
      return band_for<Bands>::num_elements <= traits::count ? Bands : 1;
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
      band_for<count> band;
      load_matrix_sync(band, data + offset(wave, ldm), ldm, site);
      frag = turned(with_registers_of<upright>(band));
    }
  }

  template <class Data>
  WAVEMMA_DEVICE static void store(Data* data, const Fragment& frag, uint32_t ldm, uint32_t wave,
                                   call_site site) {
    static_assert(Waves == 1 || !is_file || is_block<traits>,
                  "cooperative call: this register file has over 1024 elements, so it cannot hold "
                  "a share. Store the fragment itself, or use smaller ones.");
    if (count < Waves && wave >= count) return;
    if constexpr (count == 1) {
      store_matrix_sync(data, frag, ldm, site);
    } else {
      store_matrix_sync(data + offset(wave, ldm), with_registers_of<band_for<count>>(turned(frag)),
                        ldm, site);
    }
  }

 private:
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

/// Calls `go` with the `shares_of` for a number of waves that is known at run time.
template <class Fragment, uint32_t Most = 32, class Go>
WAVEMMA_DEVICE void with_shares([[maybe_unused]] uint32_t waves, Go go) {
  constexpr uint32_t count = shares_of<Fragment, Most>::count;
  if constexpr (count > 1) {
    if (waves < count) return with_shares<Fragment, count / 2>(waves, go);
  }
  // With one share, the count of waves still decides whether the call compiles.
  go(shares_of<Fragment, count == 1 ? Most : count>{});
}

}  // namespace wavemma::detail::roc
