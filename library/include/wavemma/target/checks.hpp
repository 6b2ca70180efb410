// What the algorithms tell the CPU model, so that it can point out mistakes. Nothing on a GPU.
#pragma once

#include <wavemma/layout/layout.hpp>
#include <wavemma/support/call_site.hpp>

#if defined(WAVEMMA_MODEL)
#define WAVEMMA_CHECK_BODY ;  // Defined in wavemma_model/checks.hpp.
#else
#define WAVEMMA_CHECK_BODY \
  {                        \
  }
#endif

namespace wavemma::detail::check {

/// The memory that a wave is about to read or write, with columns adjacent.
struct matrix {
  const void* data = nullptr;
  size_t ldm = 0;
  coord size;
  int bits = 0;
  /// What the caller has promised `data` and each row to be aligned to, in bytes.
  int alignment = 1;
  /// For a shared tile, where in it the access starts.
  coord origin;
  bool is_tile = false;
};

enum class access : uint8_t { read, write, atomic };

/// Names the public call that the lane is in, for as long as it lives.
class call {
 public:
  WAVEMMA_DEVICE call(const char* /*name*/, call_site /*site*/) WAVEMMA_CHECK_BODY
#if defined(WAVEMMA_MODEL)
      call(const call&) = delete;
  call(call&&) = delete;
  call& operator=(const call&) = delete;
  call& operator=(call&&) = delete;
  inline ~call();

 private:
  bool outermost_ = false;
#endif
};

// clang-format off
/// Reports `problem` unless `holds`.
WAVEMMA_DEVICE void require(bool /*holds*/, const char* /*problem*/, const char* /*cure*/) WAVEMMA_CHECK_BODY

/// The call was declared for a workgroup of this size.
WAVEMMA_DEVICE void team(int /*threads*/) WAVEMMA_CHECK_BODY
/// The call uses this block of a shared tile.
WAVEMMA_DEVICE void inside_tile(coord /*origin*/, coord /*size*/, coord /*tile*/) WAVEMMA_CHECK_BODY

/// A wave's access is `begin`, then `touch` for each lane's part in each instruction, then `end`.
WAVEMMA_DEVICE void begin(const matrix& /*memory*/, access /*kind*/) WAVEMMA_CHECK_BODY
WAVEMMA_DEVICE void touch(const void* /*address*/, int /*bytes*/, int /*instruction*/, access /*kind*/) WAVEMMA_CHECK_BODY
WAVEMMA_DEVICE void end() WAVEMMA_CHECK_BODY

/// The wave has started a copy to this tile through registers, or is about to finish it.
WAVEMMA_DEVICE void expect_copy(const void* /*tile*/, bool /*started*/) WAVEMMA_CHECK_BODY

/// The wave has got this stage of shared memory, or has released it and must not read it again.
WAVEMMA_DEVICE void hold(const void* /*first*/, size_t /*bytes*/, bool /*held*/) WAVEMMA_CHECK_BODY

/// A fragment's registers have been given values, or are about to be used as operand `index`.
template <class T>
WAVEMMA_DEVICE void filled(const T* /*registers*/, size_t /*bytes*/) WAVEMMA_CHECK_BODY
template <class T>
WAVEMMA_DEVICE void used(const T* /*registers*/, size_t /*bytes*/, int /*index*/, const char* /*name*/) WAVEMMA_CHECK_BODY

/// The call multiplies with this instruction.
WAVEMMA_DEVICE void multiplies(const char* /*instruction*/, bool /*native*/) WAVEMMA_CHECK_BODY
// clang-format on

}  // namespace wavemma::detail::check

#undef WAVEMMA_CHECK_BODY
