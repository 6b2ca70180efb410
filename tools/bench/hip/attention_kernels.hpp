// Calls attention. The build makes a file for each operator, type and largest head size.
#pragma once

#include <wavemma/attention.hpp>

#include "kernel_table.hpp"

namespace wavemma::bench {

template <operation Op, element Type, int HeadSize>
hipError_t launch_attention(const operator_call& call, const call_options& resources) {
  using T = type_of<Type>;
  const attention_form& form = call.attention;
  attention_options options;
  static_cast<call_options&>(options) = resources;
  options.scale = score_scale(form);
  options.causal = form.causal;
  options.window = form.window;
  options.corner = mask_corner::bottom_right;
  options.soft_cap = form.soft_cap;
  options.log_sum_exp = call.data<float>(slot::log_sum_exp);
  const auto of_queries = [&](slot which) {
    return by_heads(call.data<T>(which), form.heads, form.queries, form.head_size);
  };

  if constexpr (Op == operation::paged_attention) {
    const auto of_cache = [&](slot which) {
      return by_tokens(call.data<T>(which), form.page_tokens, form.key_heads, form.head_size);
    };
    paged_sizes sizes{call.batch, form.heads, form.key_heads, form.head_size};
    sizes.pages = call.batch * form.table_width();
    sizes.page_tokens = form.page_tokens;
    sizes.table_width = form.table_width();
    sizes.table = call.data<int>(slot::table);
    sizes.lengths = call.data<int>(slot::lengths);
    return paged_attention<HeadSize>(sizes, of_queries(slot::q), of_cache(slot::k),
                                     of_cache(slot::v), of_queries(slot::o), options);
  } else {
    const auto of_keys = [&](slot which) {
      return by_heads(call.data<T>(which), form.key_heads, form.keys, form.head_size);
    };
    const attention_sizes sizes{call.batch,   form.heads, form.key_heads,
                                form.queries, form.keys,  form.head_size};
    if constexpr (Op == operation::attention) {
      return attention<HeadSize>(sizes, of_queries(slot::q), of_keys(slot::k), of_keys(slot::v),
                                 of_queries(slot::o), options);
    } else {
      return attention_backward<HeadSize>(sizes, of_queries(slot::q), of_keys(slot::k),
                                          of_keys(slot::v), of_queries(slot::o),
                                          of_queries(slot::o_grad), of_queries(slot::q_grad),
                                          of_keys(slot::k_grad), of_keys(slot::v_grad), options);
    }
  }
}

}  // namespace wavemma::bench
