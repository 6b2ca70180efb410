#include "plain_operators.hpp"

#include <cmath>
#include <numeric>

namespace wavemma::bench {
namespace {

using floats = std::vector<float>;

floats all_of(const operator_call& call, slot which) {
  floats values(static_cast<size_t>(extent_of(call, which).count));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(element_of(call, which, i));
  }
  return values;
}

void store(const operator_call& call, slot which, const floats& values) {
  for (size_t i = 0; i < values.size(); ++i) set_element(call, which, i, values[i]);
}

template <class Code>
float value_of(uint32_t bits) {
  return convert<float>(detail::bit_cast<Code>(static_cast<uint8_t>(bits)));
}

/// A word of channel `col`, where the side words follow the main ones.
const uint32_t& word_at(const operator_call& call, size_t row, size_t col) {
  return call.data<uint32_t>(slot::b)[row * detail::round_up(call.size.n, 4) + col];
}

floats dequantized(const operator_call& call) {
  const size_t k = call.size.k;
  const size_t bits = bits_of(call.weights);
  constexpr std::array decoders{value_of<uint4_t>, value_of<int8_t>, value_of<float8_t>,
                                value_of<float4_t>};
  floats weights(call.size.n * k);
  for (size_t i = 0; i < weights.size(); ++i) {
    const size_t shift = bits == 4 ? i % 2 * 16 + i % 8 / 2 * 4 : i % 4 * 8;
    const uint32_t own = word_at(call, i % k * bits / 32, i / k) >> shift & ((1U << bits) - 1);
    const uint32_t& entry = word_at(call, k * bits / 32 + i % k / call.group, i / k);
    const double scale = info(call.type).decode(reinterpret_cast<const std::byte*>(&entry));
    const double zero = static_cast<int32_t>(entry) >> 16;
    const double value = decoders.at(static_cast<size_t>(call.weights))(own);
    weights[i] = static_cast<float>(round_to(call.type, (value - zero) * scale));
  }
  return weights;
}

floats expanded(const operator_call& call) {
  const size_t k = call.size.k;
  const element_info& type = info(call.type);
  floats weights(call.size.n * k);
  for (size_t i = 0; i < weights.size(); i += 4) {
    const uint32_t pair = word_at(call, k * type.bytes / 8 + i % k / 32, i / k) >> (i % 32) & 15U;
    if ((pair & 3U) >= pair >> 2) throw std::runtime_error("sparse indices must rise");
    const size_t byte = i % k / 2 * type.bytes;
    const auto* const kept =
        reinterpret_cast<const std::byte*>(&word_at(call, byte / 4, i / k)) + byte % 4;
    weights[i + (pair & 3U)] = static_cast<float>(type.decode(kept));
    weights[i + (pair >> 2)] = static_cast<float>(type.decode(kept + type.bytes));
  }
  return weights;
}

void multiply(const operator_call& call) {
  const size_t n = call.size.n;
  const size_t k = call.size.k;
  floats a = all_of(call, slot::a);
  floats b = call.op == operation::quantized ? dequantized(call)
             : call.op == operation::sparse  ? expanded(call)
                                             : all_of(call, slot::b);
  if (call.op == operation::scaled) {
    const size_t blocks = (k + 127) / 128;
    for (size_t i = 0; i < a.size(); ++i) {
      a[i] *= call.data<float>(slot::a_scales)[i / k * blocks + i % k / 128];
    }
    for (size_t i = 0; i < b.size(); ++i) {
      b[i] *= call.data<float>(slot::b_side)[i / k / 128 * blocks + i % k / 128];
    }
  }
  size_t expert = 0;
  for (int row = 0; row < call.size.m; ++row) {
    while (call.op == operation::grouped && row >= call.data<int>(slot::ends)[expert]) ++expert;
    const float* const own = &a[row * k];
    for (size_t col = 0; col < n; ++col) {
      set_element(call, slot::d, row * n + col,
                  std::inner_product(own, own + k, &b[(expert * n + col) * k], 0.0));
    }
  }
}

class attender {
 public:
  explicit attender(const operator_call& call)
      : call_(&call), form_(call.attention), size_(form_.head_size) {}

  void forward() const {
    floats o(q_.size());
    for (size_t row = 0; row < q_.size() / size_; ++row) {
      float total = 0;
      for (const size_t at : keys_of(row)) {
        const float weight = std::exp(score(row, at));
        total += weight;
        add(o, row * size_, weight, v_, at);
      }
      for (size_t i = 0; i < size_; ++i) o[row * size_ + i] /= total;
      set_element(*call_, slot::log_sum_exp, row, std::log(total));
    }
    store(*call_, slot::o, o);
  }

  void backward() const {
    const floats o = all_of(*call_, slot::o);
    const floats o_grad = all_of(*call_, slot::o_grad);
    floats q_grad(q_.size());
    floats k_grad(k_.size());
    floats v_grad(k_.size());
    for (size_t row = 0; row < q_.size() / size_; ++row) {
      const size_t own = row * size_;
      for (const size_t at : keys_of(row)) {
        const float capped = score(row, at);
        const float weight = std::exp(capped - call_->data<float>(slot::log_sum_exp)[row]);
        float slope = weight * (dot(o_grad, own, v_, at) - dot(o_grad, own, o, own));
        if (form_.soft_cap != 0) slope *= 1 - capped * capped / form_.soft_cap / form_.soft_cap;
        add(q_grad, own, slope, k_, at);
        add(k_grad, at, slope, q_, own);
        add(v_grad, at, weight, o_grad, own);
      }
    }
    for (float& x : q_grad) x *= score_scale(form_);
    for (float& x : k_grad) x *= score_scale(form_);
    store(*call_, slot::q_grad, q_grad);
    store(*call_, slot::k_grad, k_grad);
    store(*call_, slot::v_grad, v_grad);
  }

 private:
  /// The offsets of those that the row sees.
  std::vector<size_t> keys_of(size_t row) const {
    const bool paged = form_.page_tokens != 0;
    const size_t sequence = row / form_.queries / form_.heads;
    const size_t head = row / form_.queries % form_.heads * form_.key_heads / form_.heads;
    const int length = paged ? call_->data<int>(slot::lengths)[sequence] : form_.keys;
    const int own = static_cast<int>(row % form_.queries) + length - form_.queries;
    std::vector<size_t> offsets;
    for (int key = 0; key < length; ++key) {
      if ((form_.causal && key > own) || (form_.window != 0 && key <= own - form_.window)) continue;
      size_t line = (sequence * form_.key_heads + head) * form_.keys + key;
      if (paged) {
        const size_t page =
            call_->data<int>(slot::table)[sequence * form_.table_width() + key / form_.page_tokens];
        line = (page * form_.page_tokens + key % form_.page_tokens) * form_.key_heads + head;
      }
      offsets.push_back(line * size_);
    }
    return offsets;
  }

  float dot(const floats& x, size_t i, const floats& y, size_t j) const {
    return std::inner_product(&x[i], &x[i] + size_, &y[j], 0.0F);
  }

  float score(size_t row, size_t at) const {
    const float plain = score_scale(form_) * dot(q_, row * size_, k_, at);
    return form_.soft_cap == 0 ? plain : form_.soft_cap * std::tanh(plain / form_.soft_cap);
  }

  void add(floats& to, size_t i, float weight, const floats& from, size_t j) const {
    const auto rounded = static_cast<float>(round_to(call_->type, weight));
    for (size_t n = 0; n < size_; ++n) to[i + n] += rounded * from[j + n];
  }

  const operator_call* call_;
  attention_form form_;
  size_t size_;
  floats q_ = all_of(*call_, slot::q), k_ = all_of(*call_, slot::k), v_ = all_of(*call_, slot::v);
};

}  // namespace

void plain_operator(const operator_call& call) {
  if (!is_attention(call.op)) {
    multiply(call);
  } else if (call.op == operation::attention_backward) {
    attender(call).backward();
  } else {
    attender(call).forward();
  }
}

double element_of(const operator_call& call, slot which, size_t index) {
  const element_info& type = info(extent_of(call, which).type);
  return type.decode(call.data<std::byte>(which) + index * type.bytes);
}

void set_element(const operator_call& call, slot which, size_t index, double value) {
  const element_info& type = info(extent_of(call, which).type);
  type.encode(value, call.data<std::byte>(which) + index * type.bytes);
}

}  // namespace wavemma::bench
