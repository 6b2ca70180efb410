// Attention, called from the host. Include this in a HIP program.
//
// The calls are asynchronous, on the current device. One that is refused returns
// hipErrorInvalidValue and writes nothing; `last_refusal` says why. The same call always gives the
// same bits. A `HeadSize` other than 0 compiles only the kernels that such a head needs.
#pragma once

#if defined(__HIPCC_RTC__) || defined(__CUDACC_RTC__)
#error \
    "wavemma/attention.hpp is host code. In a kernel compiled at run time, use wavemma/wavemma.hpp."
#endif

// clang-format off
#include <wavemma/support/hide_macros.hpp>
// clang-format on

#include <wavemma/attention/launch.hpp>

namespace wavemma {

/// An input, whose element type is that of the results.
template <class T>
using attention_input = typename detail::type_is<attention_tensor<const T>>::type;

WAVEMMA_BEGIN_MODE

/// O = softmax(f(scale * Q x K^T)) x V. `functor(score, score_place)` is called on the device,
/// after any soft cap, and returns the new score, or minus infinity to hide it. Or it is a mask:
/// `bool functor(score_place)` says whether to keep the score. If it also has
/// `key_range keys(int batch, int head, int first_query, int end_query) const`, it promises to hide
/// all other keys from those queries, and their blocks are skipped.
template <int HeadSize = 0, class T, class Functor>
hipError_t attention(const attention_sizes& sizes, const attention_input<T>& q,
                     const attention_input<T>& k, const attention_input<T>& v,
                     const attention_tensor<T>& o, const attention_options& options,
                     const Functor& functor) {
  if constexpr (detail::check_attention_type<T>() && detail::check_score_functor<Functor>()) {
    detail::problem_verdict checks(sizes, options, HeadSize);
    const auto queries = checks.of_queries("Q", q);
    const auto keys = checks.of_keys("K", k);
    const auto values = checks.of_keys("V", v);
    const auto output = checks.of_queries("O", o);
    checks.of_log_sums(options.log_sum_exp, true);
    if (checks.passed()) {
      if (sizes.batch == 0 || options.workspace_needed != nullptr) return hipSuccess;
      return detail::launch_forward<HeadSize>(detail::problem_of(sizes, options), queries, keys,
                                              values, output, functor, options.stream);
    }
  }
  return hipErrorInvalidValue;
}

/// O = softmax(scale * Q x K^T) x V. A query that sees no key gives zeros.
template <int HeadSize = 0, class T>
hipError_t attention(const attention_sizes& sizes, const attention_input<T>& q,
                     const attention_input<T>& k, const attention_input<T>& v,
                     const attention_tensor<T>& o, const attention_options& options = {}) {
  return wavemma::attention<HeadSize>(sizes, q, k, v, o, options, detail::plain_scores{});
}

/// The gradients of Q, K and V, given that of O. `o` and `options` are those of the forward call,
/// which must have written `log_sum_exp`. So is `mask`, if that call had one.
template <int HeadSize = 0, class T, class Mask = detail::plain_scores>
hipError_t attention_backward(const attention_sizes& sizes, const attention_input<T>& q,
                              const attention_input<T>& k, const attention_input<T>& v,
                              const attention_input<T>& o, const attention_input<T>& o_grad,
                              const attention_tensor<T>& q_grad, const attention_tensor<T>& k_grad,
                              const attention_tensor<T>& v_grad, const attention_options& options,
                              const Mask& mask = {}) {
  static_assert(detail::is_mask<Mask> || detail::is_same<Mask, detail::plain_scores>,
                "attention_backward: the functor must be a mask, which takes a score_place and "
                "returns bool.");
  if constexpr (detail::check_attention_type<T>()) {
    detail::problem_verdict checks(sizes, options, HeadSize);
    checks.of_log_sums(options.log_sum_exp, false);
    const detail::gradient_tensors<T> all{checks.of_queries("Q", q),
                                          checks.of_keys("K", k),
                                          checks.of_keys("V", v),
                                          checks.of_queries("O", o),
                                          checks.of_queries("o_grad", o_grad),
                                          checks.of_queries("q_grad", q_grad),
                                          checks.of_keys("k_grad", k_grad),
                                          checks.of_keys("v_grad", v_grad)};
    if (sizes.batch != 0 && sizes.queries != 0)
      checks.require_array("log_sum_exp", options.log_sum_exp);
    if (checks.passed()) {
      if (sizes.batch == 0) return hipSuccess;
      return detail::launch_backward<HeadSize>(detail::problem_of(sizes, options), all, mask,
                                               options, checks);
    }
  }
  return hipErrorInvalidValue;
}

/// Attention of one query for each head of each sequence to all its tokens in a cache, or to the
/// last `window` of them. The `batch_stride` of K and V is that of their pages. The lengths and the
/// table are read on the device, and nothing past a length has any effect.
template <int HeadSize = 0, class T>
hipError_t paged_attention(const paged_sizes& sizes, const attention_input<T>& q,
                           const attention_input<T>& k, const attention_input<T>& v,
                           const attention_tensor<T>& o, const attention_options& options = {}) {
  if constexpr (detail::check_attention_type<T>()) {
    detail::attention_verdict checks(sizes, options, HeadSize);
    checks.count("pages", sizes.pages);
    checks.require(sizes.page_tokens > 0, "page_tokens", "must be positive.");
    checks.count("table_width times page_tokens", 1.0 * sizes.table_width * sizes.page_tokens);
    if (sizes.batch != 0) checks.require_array("lengths", sizes.lengths);
    if (sizes.batch != 0 && sizes.table_width != 0) checks.require_array("table", sizes.table);
    const auto queries = checks.tensor("Q", q, sizes.batch, sizes.heads, 1);
    const auto keys = checks.tensor("K", k, sizes.pages, sizes.key_heads, sizes.page_tokens);
    const auto values = checks.tensor("V", v, sizes.pages, sizes.key_heads, sizes.page_tokens);
    const auto output = checks.tensor("O", o, sizes.batch, sizes.heads, 1);
    checks.log_sums(options.log_sum_exp, sizes.batch, sizes.heads, true);
    if (!checks.passed()) return hipErrorInvalidValue;
    if (sizes.batch == 0) return hipSuccess;

    const detail::decode_arguments<T> with{queries,
                                           keys,
                                           values,
                                           output,
                                           sizes,
                                           detail::divisor(sizes.page_tokens),
                                           options.window,
                                           detail::capped_scale_of(options, sizes.head_size),
                                           options.log_sum_exp,
                                           1,
                                           nullptr,
                                           nullptr};
    if constexpr (HeadSize != 0) {
      return detail::launch_decode<detail::padded_head(HeadSize)>(with, options);
    } else {
      if (sizes.head_size <= 64) return detail::launch_decode<64>(with, options);
      if (sizes.head_size <= 128) return detail::launch_decode<128>(with, options);
      return detail::launch_decode<256>(with, options);
    }
  }
  return hipErrorInvalidValue;
}

WAVEMMA_END_MODE
}  // namespace wavemma

#include <wavemma/support/restore_macros.hpp>
