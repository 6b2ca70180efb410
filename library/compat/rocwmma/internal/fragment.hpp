// rocWMMA's fragment is the core's, with unsigned sizes and a few more members.
#pragma once

#include <rocwmma/internal/scheduler.hpp>

namespace wavemma::detail::roc {

/// The size of the matrix that a fragment holds, padding included.
template <class Core, class Traits = traits_of<Core>>
struct io_shape {
  static constexpr uint32_t BlockHeight = coordinates<typename Traits::order>::height;
  static constexpr uint32_t BlockWidth = coordinates<typename Traits::order>::width;
  static constexpr uint32_t BlockDim =
      is_same<typename Traits::use, matrix_a> ? BlockHeight : BlockWidth;
  static constexpr uint32_t KDim =
      is_same<typename Traits::use, matrix_a> ? BlockWidth : BlockHeight;
};

}  // namespace wavemma::detail::roc

namespace rocwmma {

template <class MatrixT, uint32_t FragM, uint32_t FragN, uint32_t FragK, class DataT,
          class DataLayoutT = void, class Scheduler = fragment_scheduler::default_schedule>
class fragment : public wavemma::fragment<
                     MatrixT, FragM, FragN, FragK, DataT, DataLayoutT,
                     typename wavemma::detail::roc::policy_for<Scheduler, DataLayoutT>::type> {
  using core =
      wavemma::fragment<MatrixT, FragM, FragN, FragK, DataT, DataLayoutT,
                        typename wavemma::detail::roc::policy_for<Scheduler, DataLayoutT>::type>;
  using shape = wavemma::detail::roc::io_shape<core>;
  using word = wavemma::detail::conditional<
      sizeof(DataT) >= 4 || sizeof(core) % 4 != 0, DataT,
      wavemma::detail::type_of<wavemma::detail::sum_format(wavemma::detail::format_of<DataT>)>>;

 public:
  static constexpr uint32_t num_elements = core::num_elements;

  struct Traits {
    static constexpr uint32_t Size = num_elements;
    using AccessT = VecT<DataT, Size>;
    using StorageT = VecT<word, sizeof(core) / sizeof(word)>;
  };
  struct IOTraits {
    static constexpr uint32_t UnpackedSize = num_elements;
    static constexpr uint32_t PackedSize = sizeof(core) / sizeof(word);
  };

  WAVEMMA_CONSTEXPR static uint32_t size() { return num_elements; }
  WAVEMMA_CONSTEXPR static uint32_t height() { return shape::BlockHeight; }
  WAVEMMA_CONSTEXPR static uint32_t width() { return shape::BlockWidth; }
  WAVEMMA_CONSTEXPR static uint32_t blockDim() { return shape::BlockDim; }
  WAVEMMA_CONSTEXPR static uint32_t kDim() { return shape::KDim; }

  /// The same bits as whole registers.
  WAVEMMA_HOST_DEVICE typename Traits::StorageT& operator*() {
    return *reinterpret_cast<typename Traits::StorageT*>(this);
  }
  WAVEMMA_HOST_DEVICE const typename Traits::StorageT& operator*() const {
    return *reinterpret_cast<const typename Traits::StorageT*>(this);
  }

#if defined(__HIP__)  // Only the HIP compiler has properties, and `x` cannot be put in a union.
#define WAVEMMA_VIEW(name, Vector)                                                 \
  WAVEMMA_DEVICE Vector& get_##name() { return *reinterpret_cast<Vector*>(this); } \
  WAVEMMA_DEVICE const Vector& get_##name() const {                                \
    return *reinterpret_cast<const Vector*>(this);                                 \
  }                                                                                \
  WAVEMMA_DEVICE void put_##name(const Vector& value) { get_##name() = value; }    \
  __declspec(property(get = get_##name, put = put_##name)) Vector name
  WAVEMMA_VIEW(mStorage, typename Traits::StorageT);
  WAVEMMA_VIEW(mAccess, typename Traits::AccessT);
#undef WAVEMMA_VIEW
#endif
};

/// Empty for other types, so that an overload which names a trait steps aside for those.
template <class FragT, class = void>
struct fragment_traits {};

template <class FragT>
struct fragment_traits<FragT, decltype(void(wavemma::detail::traits_of<FragT>::m))> {
 private:
  using core = wavemma::detail::traits_of<FragT>;

 public:
  using MatrixT = typename core::use;
  using DataT = typename core::element_type;
  using DataLayoutT = typename core::memory_order;
  using Scheduler =
      typename wavemma::detail::roc::scheduler_for<typename core::policy, DataLayoutT>::type;

  static constexpr uint32_t FragM = core::m;
  static constexpr uint32_t FragN = core::n;
  static constexpr uint32_t FragK = core::k;

  static constexpr bool is_matrix_a = wavemma::detail::is_same<MatrixT, matrix_a>;
  static constexpr bool is_matrix_b = wavemma::detail::is_same<MatrixT, matrix_b>;
  static constexpr bool is_accumulator = wavemma::detail::is_same<MatrixT, accumulator>;
  static constexpr bool is_input = is_matrix_a || is_matrix_b;
  static constexpr bool is_row_major = wavemma::detail::is_same<DataLayoutT, row_major>;
  static constexpr bool is_col_major = wavemma::detail::is_same<DataLayoutT, col_major>;
};

template <class FragT>
using GetDataType_t = typename fragment_traits<FragT>::DataT;

template <class FragT>
using GetIOShape_t = wavemma::detail::roc::io_shape<FragT>;

}  // namespace rocwmma
