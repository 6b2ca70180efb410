#include "suite.hpp"

#include <algorithm>
#include <cmath>

#include "data.hpp"

namespace wavemma::bench {
namespace {

using products = std::vector<problem>;

constexpr gemm_layout rc{order::rows, order::cols, order::rows};
constexpr gemm_layout rr{order::rows, order::rows, order::rows};
constexpr gemm_layout cr{order::cols, order::rows, order::rows};

problem product(const std::string& name, gemm_size size, gemm_layout layout, int batch = 1) {
  problem p;
  p.name = name;
  p.size = size;
  p.layout = layout;
  p.batch = batch;
  return p;
}

/// A linear layer as PyTorch stores it: Y = X W^T, with a row of W for each output.
struct layer {
  const char* name;
  int outputs, inputs;
};

problem forward(const layer& l, int tokens) {
  return product(l.name, {tokens, l.outputs, l.inputs}, rc);
}
/// dX = dY W
problem input_gradient(const layer& l, int tokens) {
  return product(l.name + std::string(" dX"), {tokens, l.inputs, l.outputs}, rr);
}
/// dW = dY^T X
problem weight_gradient(const layer& l, int tokens) {
  return product(l.name + std::string(" dW"), {l.outputs, l.inputs, tokens}, cr);
}
/// Attention's Q K^T and P V, with one product for each head of each sequence.
problem scores(const std::string& name, int heads, int length, int width) {
  return product(name + " QK", {length, length, width}, rc, heads);
}
problem values(const std::string& name, int heads, int length, int width) {
  return product(name + " PV", {length, width, length}, rr, heads);
}

constexpr layer llama7_qkv{"llama2-7b qkv", 12288, 4096};
constexpr layer llama7_out{"llama2-7b out", 4096, 4096};
constexpr layer llama7_up{"llama2-7b up", 11008, 4096};
constexpr layer llama7_down{"llama2-7b down", 4096, 11008};
constexpr layer llama13_qkv{"llama2-13b qkv", 15360, 5120};
constexpr layer llama13_down{"llama2-13b down", 5120, 13824};
constexpr layer llama8_qkv{"llama3-8b qkv", 6144, 4096};
constexpr layer llama8_gate_up{"llama3-8b gate+up", 28672, 4096};
constexpr layer llama8_down{"llama3-8b down", 4096, 14336};
constexpr layer llama70_out{"llama3-70b out", 8192, 8192};
constexpr layer qwen_qkv{"qwen2-7b qkv", 4608, 3584};
constexpr layer qwen_down{"qwen2-7b down", 3584, 18944};
constexpr layer bert_qkv{"bert-large qkv", 3072, 1024};
constexpr layer bert_down{"bert-large down", 1024, 4096};
constexpr layer gpt2_up{"gpt2 up", 3072, 768};
constexpr layer gpt2_xl_up{"gpt2-xl up", 6400, 1600};
constexpr layer gpt2_head{"gpt2 vocabulary", 50257, 768};
constexpr layer bert_head{"bert-large vocabulary", 30522, 1024};
constexpr layer llama8_head{"llama3-8b vocabulary", 128256, 4096};
constexpr layer lora_down{"lora-16 down", 16, 4096};
constexpr layer lora_up{"lora-64 up", 4096, 64};
constexpr layer router{"deepseek-v3 router", 256, 7168};
constexpr layer nerf{"nerf hidden", 256, 256};
constexpr layer resnet{"resnet-50 1x1", 64, 256};

using uses = std::vector<std::pair<layer, std::vector<int>>>;  // With their numbers of tokens.

products forward_all(const uses& layers) {
  products result;
  for (const auto& [l, counts] : layers) {
    for (const int tokens : counts) result.push_back(forward(l, tokens));
  }
  return result;
}

products decode() {
  return forward_all({{llama7_qkv, {1, 16, 64}},
                      {llama7_out, {1, 16, 48}},
                      {llama7_up, {4, 32}},
                      {llama13_down, {1, 8, 64}},
                      {llama8_qkv, {2, 24}},
                      {llama8_gate_up, {8, 32}},
                      {llama70_out, {4, 64}},
                      {qwen_down, {7, 40}}});
}

products middle() {
  return forward_all({{llama7_qkv, {128, 512}},
                      {llama7_out, {128, 256, 1000}},
                      {llama7_down, {192, 768}},
                      {llama13_down, {256, 1000}},
                      {llama8_gate_up, {160}},
                      {qwen_qkv, {333, 640}},
                      {bert_qkv, {128, 512, 1000}},
                      {bert_down, {384, 896}},
                      {gpt2_up, {197, 577}},
                      {gpt2_xl_up, {300}}});
}

products prefill() {
  return forward_all({{llama7_qkv, {2048, 8192}},
                      {llama7_out, {2500, 8192}},
                      {llama7_up, {4096}},
                      {llama13_qkv, {3000}},
                      {llama13_down, {2048, 5000}},
                      {llama8_gate_up, {2304}},
                      {llama8_down, {4096}},
                      {llama70_out, {3333}},
                      {qwen_qkv, {6144}},
                      {bert_qkv, {2048, 8192}},
                      {bert_down, {4096}},
                      {gpt2_up, {6304}},
                      {gpt2_xl_up, {3072}}});
}

products backward() {
  products result;
  for (const auto& [l, tokens] : {std::pair{llama7_qkv, 4096},
                                  {llama7_out, 2048},
                                  {llama7_up, 3000},
                                  {llama13_down, 2048},
                                  {llama8_down, 8192},
                                  {qwen_qkv, 1024},
                                  {bert_qkv, 8192},
                                  {bert_down, 4096},
                                  {gpt2_up, 6304}}) {
    result.push_back(input_gradient(l, tokens));
    result.push_back(weight_gradient(l, tokens));
  }
  return result;
}

products cubes() {
  products result;
  for (const int side : {256, 384, 512, 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096, 5120}) {
    result.push_back(product("cube", {side, side, side}, rc));
  }
  return result;
}

products batched() {
  return {scores("bert-large", 512, 128, 64),
          values("bert-large", 512, 128, 64),
          scores("bert-large", 128, 512, 64),
          values("bert-large", 128, 512, 64),
          scores("gpt2", 48, 1024, 64),
          values("gpt2", 48, 1024, 64),
          scores("llama2-7b", 32, 2048, 128),
          values("llama2-7b", 32, 2048, 128),
          scores("swin-v2", 12288, 64, 32),
          values("swin-v2", 12288, 64, 32),
          product("dlrm interaction", {32, 32, 128}, rc, 16384),
          product("small blocks", {32, 32, 32}, rr, 32768),
          product("small blocks", {128, 128, 128}, rc, 2048),
          product("olmoe experts up", {128, 1024, 2048}, rc, 64),
          product("qwen3-30b experts down", {64, 2048, 768}, rc, 128)};
}

products thin() {
  return {forward(gpt2_head, 16),
          forward(gpt2_head, 256),
          forward(bert_head, 80),
          forward(llama8_head, 32),
          forward(lora_down, 8192),
          weight_gradient(lora_down, 16384),
          forward(lora_up, 8192),
          weight_gradient(lora_up, 8192),
          forward(router, 4096),
          forward(nerf, 262144),
          weight_gradient(nerf, 262144),
          forward(resnet, 200704),
          weight_gradient(resnet, 200704),
          product("gram matrix", {128, 128, 65536}, rc),
          product("gram matrix", {32, 32, 262144}, rc)};
}

class dice {
 public:
  explicit dice(uint64_t seed) : seed_(seed) {}

  /// A multiple of `step`, with every doubling from `low` to `high` as likely as another.
  int between(int low, int high, int step = 1) {
    const double share = static_cast<double>(random_bits(seed_, draws_++) >> 11) * 0x1p-53;
    const double value = low * std::pow(1.0 * high / low, share);
    return std::clamp(static_cast<int>(std::lround(value / step)) * step, low, high);
  }

  /// Half of all counts of tokens are round.
  int tokens(int low, int high, int round) {
    return between(low, high, random_bits(seed_, draws_++) % 2 == 0 ? round : 1);
  }

  /// One of the four layers of a transformer of some width.
  layer transformer_layer(int least_width) {
    const int width = between(least_width, 8192, 256);
    const int hidden = between(2 * width, std::min(4 * width, 28672), 256);
    const std::array<layer, 4> layers{{{"qkv", between(width * 5 / 4, 3 * width, 64), width},
                                       {"out", width, width},
                                       {"up", hidden, width},
                                       {"down", width, hidden}}};
    return layers.at(random_bits(seed_, draws_++) % layers.size());
  }

 private:
  uint64_t seed_;
  uint64_t draws_ = 0;
};

// Each draw is a statement or a braced list, since arguments are evaluated in no fixed order.
problem draw_decode(dice& roll, int /*index*/) {
  const layer l = roll.transformer_layer(3072);
  return forward(l, roll.between(1, 64));
}

problem draw_middle(dice& roll, int /*index*/) {
  const layer l = roll.transformer_layer(768);
  return forward(l, roll.tokens(128, 1000, 64));
}

problem draw_prefill(dice& roll, int /*index*/) {
  const layer l = roll.transformer_layer(768);
  return forward(l, roll.tokens(2048, 8192, 512));
}

problem draw_backward(dice& roll, int index) {
  const layer l = roll.transformer_layer(768);
  return (index % 2 == 0 ? input_gradient : weight_gradient)(l, roll.tokens(1024, 8192, 512));
}

problem draw_cube(dice& roll, int /*index*/) {
  const int side = roll.between(256, 5120, 64);
  return product("cube", {side, side, side}, rc);
}

problem draw_batched(dice& roll, int index) {
  const int length = roll.between(32, 2048, 32);
  const int width = roll.between(32, 128, 32);
  const int elements = roll.between(1 << 23, 1 << 27);
  const int heads = std::clamp(elements / (length * (length + 2 * width)), 16, 32768);
  if (index % 3 == 0) return scores("attention", heads, length, width);
  if (index % 3 == 1) return values("attention", heads, length, width);
  const gemm_size size{roll.between(32, 256, 16), roll.between(32, 2048, 32),
                       roll.between(32, 2048, 32)};
  const int each = size.m * size.k + size.k * size.n + size.m * size.n;
  return product("blocks", size, rc, std::clamp(elements / each, 16, 32768));
}

problem draw_thin(dice& roll, int index) {
  const int few = roll.between(16, 256, 16);
  const int other = roll.between(16, 256, 16);
  const int width = roll.between(768, 8192, 256);
  const int tokens = roll.between(2048, 16384, 256);
  const int many = roll.between(32768, 262144, 64);
  switch (index % 5) {
    case 0:
      return forward({"vocabulary", roll.between(30000, 130000) | 1, std::min(width, 4096)}, few);
    case 1: return weight_gradient({"narrow", few, other}, many);
    case 2: return forward({"narrow", few, other}, many);
    case 3: return forward({"adapter down", few, width}, tokens);
    default: return forward({"adapter up", width, few}, tokens);
  }
}

products quantized() {
  products result;
  const auto add = [&](const layer& l, int tokens) {
    result.push_back(forward(l, tokens));
    result.back().group = 128;
  };
  for (const int tokens : {1, 4, 16, 2048}) add(llama70_out, tokens);
  for (const layer& l : {llama8_gate_up, llama8_down}) {
    for (const int tokens : {1, 16, 2048}) add(l, tokens);
  }
  return result;
}

products scaled() {
  constexpr layer deepseek_out{"deepseek-v3 out", 7168, 16384};
  return {product("cube", {4096, 4096, 4096}, rc), forward(deepseek_out, 4096),
          forward(deepseek_out, 128)};
}

products grouped(uint64_t seed) {
  const auto among = [&](int experts, const layer& l, int rows) {
    problem p = forward(l, rows);
    p.expert_ends = uneven_ends(rows, experts, seed);
    return p;
  };
  return {among(8, {"mixtral-8x7b up", 14336, 4096}, 8192),
          among(64, {"small experts", 2048, 2048}, 16384),
          among(128, {"qwen3-30b gate+up", 1536, 2048}, 2048)};
}

products sparse() {
  return {product("cube", {8192, 8192, 8192}, rc), forward(llama70_out, 16),
          forward(llama8_down, 2048)};
}

problem attending(const char* name, int batch, const attention_form& form) {
  problem p;
  p.name = name;
  p.batch = batch;
  p.attention = form;
  return p;
}

products attention() {
  // Heads, key heads, queries, keys, head size, causal, window, soft cap.
  return {attending("full", 4, {16, 16, 4096, 4096, 128}),
          attending("causal", 4, {16, 16, 4096, 4096, 128, true}),
          attending("narrow heads", 4, {32, 32, 4096, 4096, 64}),
          attending("short", 16, {16, 16, 1024, 1024, 128, true}),
          attending("wide heads", 2, {8, 8, 8192, 8192, 256}),
          attending("sliding window", 4, {16, 16, 4096, 4096, 128, true, 1024}),
          attending("soft cap", 4, {16, 16, 4096, 4096, 128, true, 0, 50}),
          attending("grouped queries", 2, {32, 8, 4096, 4096, 128, true}),
          attending("odd length", 4, {16, 16, 3001, 3001, 128})};
}

products paged_attention() {
  const auto decoding = [](int batch, int length) {
    return attending("llama3-8b", batch, {32, 8, 1, length, 128, true, 0, 0, 16});
  };
  return {decoding(32, 4096), decoding(1, 32768), decoding(128, 1024), decoding(24, 3001)};
}

products fixed_problems(operation op, uint64_t seed) {
  switch (op) {
    case operation::quantized: return quantized();
    case operation::scaled: return scaled();
    case operation::grouped: return grouped(seed);
    case operation::sparse: return sparse();
    case operation::paged_attention: return paged_attention();
    default: return attention();
  }
}

struct family {
  products (*fixed)();
  problem (*draw)(dice&, int);
};

// In the order of `family_names`.
constexpr std::array<family, family_names.size()> families{{{decode, draw_decode},
                                                            {middle, draw_middle},
                                                            {prefill, draw_prefill},
                                                            {backward, draw_backward},
                                                            {cubes, draw_cube},
                                                            {batched, draw_batched},
                                                            {thin, draw_thin}}};

size_t index_of(std::string_view family) {
  return std::find(family_names.begin(), family_names.end(), family) - family_names.begin();
}

}  // namespace

products suite_products(std::string_view family) {
  products result = families.at(index_of(family)).fixed();
  for (problem& p : result) p.family = family;
  return result;
}

products random_products(std::string_view family, int count, uint64_t seed) {
  dice roll(random_bits(seed, index_of(family)));
  products result;
  for (int i = 0; i < count; ++i) {
    result.push_back(families.at(index_of(family)).draw(roll, i));
    result.back().family = family;
    result.back().name.insert(0, "random ");
  }
  return result;
}

products operator_suite(operation op, uint64_t seed) {
  products result = fixed_problems(op, seed);
  for (problem& p : result) {
    p.op = op;
    p.family = name(op);
  }
  return result;
}

}  // namespace wavemma::bench
