// From waves to matrix coordinates, and from those to offsets in memory.
#pragma once

#include <rocwmma/internal/fragment.hpp>

namespace wavemma::detail::roc {

template <class Layout>
struct data_layout {
  static_assert(is_order<Layout>,
                "GetDataLayout_t: the fragment has no layout. Put row_major or col_major in its "
                "type.");
  using Orientation = Layout;
  static constexpr uint32_t MajorIndex = is_same<Layout, row_major> ? 0 : 1;
  static constexpr uint32_t MinorIndex = 1 - MajorIndex;

  WAVEMMA_CONSTEXPR static uint32_t leadingDim(rocwmma::Coord2d size) {
    return rocwmma::get<MinorIndex>(size);
  }
  WAVEMMA_CONSTEXPR static uint32_t fromMatrixCoord(rocwmma::Coord2d at, uint32_t ldm) {
    return (rocwmma::get<MajorIndex>(at) * ldm) + rocwmma::get<MinorIndex>(at);
  }
};

}  // namespace wavemma::detail::roc

namespace rocwmma {

/// Gives each wave of the grid one block of a matrix: x runs down the rows and y across.
template <uint32_t BlockHeight, uint32_t BlockWidth, class DataT, class DataLayoutT>
struct MappingUtil {
  WAVEMMA_DEVICE static uint32_t laneId() { return threadIdx.x % Constants::AMDGCN_WAVE_SIZE; }
  WAVEMMA_DEVICE static Coord2d waveCoord() {
    return {wavemma::detail::roc::wave_place::x(), wavemma::detail::roc::wave_place::y()};
  }
  WAVEMMA_DEVICE static Coord2d workgroupDim() {
    return {blockDim.x / Constants::AMDGCN_WAVE_SIZE, blockDim.y};
  }

  WAVEMMA_DEVICE static Coord2d blockCoord() {
    return (Coord2d{blockIdx.x, blockIdx.y} * workgroupDim()) + waveCoord();
  }
  WAVEMMA_DEVICE static Coord2d blockCoordM(uint32_t row) { return {row, blockCoord().y}; }
  WAVEMMA_DEVICE static Coord2d blockCoordN(uint32_t col) { return {blockCoord().x, col}; }

  WAVEMMA_CONSTEXPR static Coord2d matrixCoord(Coord2d block) {
    return block * Coord2d{BlockHeight, BlockWidth};
  }
  WAVEMMA_DEVICE static Coord2d matrixCoord() { return matrixCoord(blockCoord()); }
  WAVEMMA_DEVICE static Coord2d matrixCoordM(uint32_t row) { return {row, matrixCoord().y}; }
  WAVEMMA_DEVICE static Coord2d matrixCoordN(uint32_t col) { return {matrixCoord().x, col}; }

  WAVEMMA_CONSTEXPR static uint32_t dataOffset(Coord2d at, uint32_t ldm) {
    return wavemma::detail::roc::data_layout<DataLayoutT>::fromMatrixCoord(at, ldm);
  }
  template <class T>
  WAVEMMA_CONSTEXPR static T* dataCoord(T* data, Coord2d at, uint32_t ldm) {
    return data + dataOffset(at, ldm);
  }
  template <class T>
  WAVEMMA_DEVICE static T* dataCoord(T* data, uint32_t ldm) {
    return dataCoord(data, matrixCoord(), ldm);
  }
};

template <class FragT>
using GetDataLayout_t =
    wavemma::detail::roc::data_layout<typename fragment_traits<FragT>::DataLayoutT>;

template <class FragT>
using GetMappingUtil_t =
    MappingUtil<GetIOShape_t<FragT>::BlockHeight, GetIOShape_t<FragT>::BlockWidth,
                GetDataType_t<FragT>, typename fragment_traits<FragT>::DataLayoutT>;

}  // namespace rocwmma
