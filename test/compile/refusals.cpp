// Each function holds one mistake, after a comment with the start of the one error that it must
// give. A compiler reports a template's error only once, so no two cases may share an
// instantiation.
#include <wavemma/wavemma.hpp>

using namespace wavemma;

#if defined(__HIP__) || defined(__CUDACC__)
#define CASE __device__ void
#else
#define CASE void
#endif

template <class T = float16_t, int K = 16>
using a_of = fragment<matrix_a, 16, 16, K, T, row_major>;
template <class T = float16_t, int K = 16>
using b_of = fragment<matrix_b, 16, 16, K, T, col_major>;
template <class T = float, int K = 16>
using sums_of = fragment<accumulator, 16, 16, K, T>;
using shared_a = fragment<matrix_a, 16, 16, 16, float16_t, row_major, cooperative<64>>;
using tile = shared_tile<float16_t, 64, 64>;
struct word {};

/// What a user does next with a fragment, none of which may add an error.
template <class Fragment>
CASE use(float* data) {
  Fragment frag;
  fill_fragment(frag, 0);
  load_matrix_sync(frag, data, 16, mem_row_major);
  store_matrix_sync(data, frag, 16, mem_row_major);
}

// error: fragment: the first argument must be
CASE unknown_use(float* data) { use<fragment<row_major, 16, 16, 16, float>>(data); }

// error: fragment: M, N and K must each be from 1 to 1024
CASE too_long(float* data) { use<fragment<matrix_a, 16, 16, 1025, float>>(data); }

// error: fragment: M, N and K must each be from 1 to 1024
CASE too_many_elements(float* data) { use<fragment<accumulator, 256, 257, 16, float>>(data); }

// error: fragment: M, N and K must each be from 1 to 1024
CASE empty(float* data) { use<fragment<accumulator, 0, 16, 16, float>>(data); }

// error: fragment: M, N and K must each be from 1 to 1024
CASE too_large_then_multiplied(fragment<matrix_b, 512, 16, 256, float16_t>& b,
                               fragment<accumulator, 512, 16, 256, float>& c) {
  fragment<matrix_a, 512, 16, 256, float16_t> a;
  fill_fragment(a, 1);
  mma_sync(c, a, b, c);
}

// error: fragment: this is not an element type
CASE unknown_type(float* data) { use<fragment<matrix_a, 16, 16, 16, word>>(data); }

// error: fragment: the layout must be
CASE unknown_layout(float* data) { use<fragment<matrix_a, 16, 16, 16, float, word>>(data); }

// error: fragment: the policy must be
CASE unknown_policy(float* data) { use<fragment<matrix_a, 16, 16, 16, float, void, word>>(data); }

// error: fragment: a type of fewer than 8 bits
CASE packed_sums(float* data) { use<sums_of<int4_t>>(data); }

// error: cooperative: the workgroup's size
CASE part_of_a_wave(float* data) {
  use<fragment<matrix_a, 16, 16, 16, float, void, cooperative<96>>>(data);
}

// error: convert: the result must be
CASE convert_to_a_class(word& to) { to = convert<word>(1.0F); }

// error: load_matrix_sync: the fragment is const
CASE load_into_const(const a_of<>& a, float16_t* data) { load_matrix_sync(a, data, 16); }

// error: load_matrix_sync: the fragment has no layout
CASE load_without_layout(sums_of<>& c, float* data) { load_matrix_sync(c, data, 16); }

// error: load or store: only element types of 8 bits or more convert
CASE load_from_void(a_of<>& a, const void* data) { load_matrix_sync(a, data, 16); }

// error: load or store: only element types of 8 bits or more convert
CASE load_packed_from_floats(a_of<float4_t>& a, float* data) { load_matrix_sync(a, data, 16); }

// error: load or store: an array of this type has a byte for each element
CASE load_lone_nibbles(a_of<int4_t>& a, const int4_t* data) { load_matrix_sync(a, data, 16); }

// error: load or store: these integers could be the elements' bits
CASE fp8_from_bytes(a_of<float8_t>& a, const uint8_t* data) { load_matrix_sync(a, data, 16); }

// error: load or store: these integers could be the elements' bits
CASE bf16_to_words(a_of<bfloat16_t>& a, uint16_t* data) { store_matrix_sync(data, a, 16); }

// error: load or store: these integers could be the elements' bits
CASE signed_from_words(a_of<int8_t>& a, matrix_view<uint32_t> data) { load_matrix_sync(a, data); }

// error: load or store: these integers could be the elements' bits
CASE halves_from_chars(a_of<>& a, char* data) { load_matrix_sync(a, data, 16); }

// error: load or store: these integers could be the elements' bits
CASE bf16_from_tile(a_of<bfloat16_t>& a, shared_tile<short, 16, 16>& from) {
  load_matrix_sync(a, from.block(0, 0));
}

// error: matrix_view: a view cannot step through packed elements
CASE packed_view(a_of<int4_t>& a, matrix_view<uint8_t> data) { load_matrix_sync(a, data); }

// error: element-wise operation: a fraction would be rounded
CASE scale_integers(sums_of<int>& c) { c *= 0.125F; }

// error: element-wise operation: a fraction would be rounded
CASE average_integers(sums_of<int>& c) {
  reduce_rows(c, [](int x, int y) { return 0.5 * (x + y); });
}

// error: element-wise operation: the function returns nothing
CASE map_in_place(sums_of<>& c) {
  map_elements([](float x) { static_cast<void>(x); }, c);
}

// error: for_each_element: what the function returns would be lost
CASE visit_returns(sums_of<>& c) {
  for_each_element(c, [](float& x, int, int) { return 2 * x; });
}

// error: for_each_element: the function would change a copy
CASE visit_copy(sums_of<>& c) {
  for_each_element(c, [](float x, unsigned, unsigned) { static_cast<void>(x *= 2); });
}

// error: for_each_element: the function would change a copy
CASE visit_generic_copy(sums_of<>& c) {
  for_each_element(c, [](auto x, int, int) { static_cast<void>(x *= 2); });
}

// error: load_matrix_sync: adding_to is for stores
CASE load_adding(a_of<>& a, float* data) { load_matrix_sync(a, adding_to(data), 16); }

// error: load_matrix_sync: ldm is missing
CASE load_without_ldm(a_of<>& a, float* data) { load_matrix_sync(a, data, mem_row_major); }

// error: store_matrix_sync: ldm is missing
CASE store_without_ldm(a_of<>& a, float* data) { store_matrix_sync(data, a, mem_row_major); }

// error: store_matrix_sync: the pointer is to const
CASE store_to_const(a_of<>& a, const float16_t* data) { store_matrix_sync(data, a, 16); }

// error: store_matrix_sync: the fragment has no layout
CASE store_without_layout(sums_of<>& c, float* data) { store_matrix_sync(data, c, 16); }

// error: load or store: only element types of 8 bits or more convert
CASE store_to_packed(a_of<>& a, float4_t* data) { store_matrix_sync(data, a, 16); }

// error: store_matrix_sync: adding_to needs
CASE add_packed(a_of<int4_t>& a, uint8_t* data) { store_matrix_sync(adding_to(data), a, 16); }

// error: mma_sync: the fragments are in the wrong places
CASE swapped(a_of<>& a, b_of<>& b, sums_of<>& c) { mma_sync(c, b, a, c); }

// error: mma_sync: a and b have different K
CASE different_k(a_of<>& a, b_of<float16_t, 32>& b, sums_of<>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: the fragments have different shapes
CASE different_shape(a_of<>& a, b_of<>& b, sums_of<float, 32>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: a cooperative fragment
CASE multiply_shared(shared_a& a, b_of<>& b, sums_of<>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: one operand is a float and the other an integer
CASE float_with_integer(a_of<>& a, b_of<int8_t>& b, sums_of<>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: these operand types
CASE two_floats(a_of<>& a, b_of<bfloat16_t>& b, sums_of<>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: the accumulator's type
CASE integer_sums(a_of<>& a, b_of<>& b, sums_of<int32_t>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: d is const
CASE const_result(a_of<>& a, b_of<>& b, const sums_of<>& c) { mma_sync(c, a, b, c); }

// error: mma_sync: only integer products can saturate
CASE saturate(a_of<>& a, b_of<>& b, sums_of<>& c) { mma_sync(c, a, b, c, on_overflow::saturate); }

// error: bmma_sync: the operands must be uint1_t
CASE count_bytes(a_of<int8_t>& a, b_of<int8_t>& b, sums_of<int32_t>& c) { bmma_sync(c, a, b, c); }

// error: mma_sync: only the OCP formats take scales
CASE scaled_halves(a_of<float16_t, 32>& a, b_of<float16_t, 32>& b, sums_of<float, 32>& c) {
  mma_sync(c, a, block_scales<a_of<float16_t, 32>>{}, b, block_scales<b_of<float16_t, 32>>{}, c);
}

// error: mma_sync: a scale covers 32 elements
CASE half_a_block(a_of<float8_t>& a, b_of<float8_t>& b, sums_of<>& c) {
  mma_sync(c, a, block_scales<a_of<float8_t>>{}, b, block_scales<b_of<float8_t>>{}, c);
}

// error: mma_sync: the scales do not belong
CASE swapped_scales(a_of<float8_t, 32>& a, b_of<float8_t, 32>& b, sums_of<float, 32>& c) {
  mma_sync(c, a, block_scales<b_of<float8_t, 32>>{}, b, block_scales<a_of<float8_t, 32>>{}, c);
}

// error: is_native: mma_sync does not take these types
CASE ask_about_nonsense(bool& answer) { answer = is_native<float16_t, int8_t>; }

// error: fragment_cast: the fragments have different rows or columns
CASE cast_size(sums_of<>& c, a_of<float16_t, 32>& a) { a = fragment_cast<a_of<float16_t, 32>>(c); }

// error: fragment_cast: a cooperative fragment
CASE cast_shared(shared_a& from, a_of<>& a) { a = fragment_cast<a_of<>>(from); }

// error: transpose: this takes an operand or an accumulator
CASE transpose_vector(per_row<sums_of<>>& vector) { transpose(vector); }

// error: element-wise operation: the fragments have different sizes
CASE add_different_sizes(sums_of<>& c, a_of<float, 32>& a) { a += c; }

// error: reduction: a cooperative fragment
CASE reduce_shared(shared_a& a) { row_sum(a); }

// error: load_vector_sync, store_vector_sync: this takes a per_row or per_col
CASE load_matrix_as_vector(sums_of<>& c, float* data) { load_vector_sync(c, data); }

// error: load_vector_sync, store_vector_sync: this takes a per_row or per_col
CASE store_matrix_as_vector(a_of<>& a, float* data) { store_vector_sync(data, a); }

// error: matrix_view: the layout must be
CASE view_without_layout(a_of<>& a, float16_t* data) {
  load_matrix_sync(a, matrix_view<float16_t, void>{data, 16, 16, 16});
}

// error: shared_tile: use an element type
CASE short_rows(shared_tile<float16_t, 64, 4>& from, float16_t& to) { to = from(1, 1); }

// error: shared_tile: use an element type
CASE empty_tile(shared_tile<float, 16, 0>& from, float& to) { to = from(0, 0); }

// error: shared_tile: fragments of fewer than 8 bits
CASE packed_block(a_of<int4_t>& a, tile& from) { load_matrix_sync(a, from.block(0, 0)); }

// error: shared_tile: the fragment is larger than the tile
CASE large_block(a_of<float16_t, 128>& a, tile& to) { store_matrix_sync(to.block(0, 0), a); }

// error: shared_tile: the fragment's rows
CASE odd_block(a_of<float16_t, 12>& a, tile& from) { load_matrix_sync(a, from.block(0, 0)); }

// error: tile copy: the workgroup's size
CASE copy_threads(tile& to, matrix_view<const float16_t> from) {
  tile_copy<96, tile> copy;
  copy.start(to, from);
  copy.wait();
}

// error: element-wise operation: the function takes an integer
CASE cut_fractions(fragment<accumulator, 16, 16, 16, float>& sums) {
  sums = map_elements([](int x) { return x + 1; }, sums);
}

// error: group_product: A must be a TileA, or the part_a
CASE registers_without_whole_rows(const shared_tile<float16_t, 64, 64>& b) {
  group_product<128, shared_tile<float16_t, 64, 64>, shared_tile<float16_t, 64, 64>> product;
  product.add(decltype(product)::part_a{}, b);
}

// error: pipeline: give it from 1 to 16 stages
CASE many_stages(pipeline<64, 17, tile>::storage& memory, matrix_view<const float16_t> from) {
  pipeline<64, 17, tile> pipe(memory);
  pipe.push(from);
  pipe.wait();
}

// error: pipeline: give it from 1 to 16 stages
CASE no_stages(pipeline<64, 0, tile>::storage& memory, matrix_view<const float16_t> from) {
  pipeline<64, 0, tile> pipe(memory);
  pipe.push(from);
  pipe.wait();
}

// error: group_product: A's columns and B's rows
CASE tiles_disagree(tile& a, shared_tile<float16_t, 32, 64>& b) {
  group_product<64, tile, shared_tile<float16_t, 32, 64>> product;
  product.add(a, b);
}

// error: group_product: use a multiple of 64 threads
CASE too_many_waves(tile& a) {
  group_product<1024, tile, tile> product;
  product.add(a, a);
}

// error: group_product: use a multiple of 64 threads
CASE too_few_threads(tile& a) {
  group_product<16, tile, tile> product;
  product.add(a, a);
}

// error: group_product: add_with takes a part_b
CASE b_in_a_tile(pipeline<64, 2, tile>& stages, tile& b) {
  group_product<64, tile, tile> product;
  product.add_with(stages, b);
}

// error: fast_cast: this takes an accumulator of float
CASE quick_halves(a_of<>& a, const sums_of<float16_t>& sums) { a = fast_cast<a_of<>>(sums); }

// error: slice_of: that part lies outside
CASE slice_outside(a_of<>& part, const a_of<float16_t, 32>& whole) {
  part = slice_of<a_of<>, 0, 2>(whole);
}

// error: slice_of: the part must be one wave's
CASE slice_that_converts(a_of<>& part, const a_of<bfloat16_t, 32>& whole) {
  part = slice_of<a_of<>, 0, 1>(whole);
}

// error: gathered_view: this takes one wave's fragment
CASE gather_together(shared_a& a, gathered_view<float16_t> from) { load_matrix_sync(a, from); }

// error: store_matrix_sync: the view is of const
CASE scatter_to_const(gathered_view<const float> to, const sums_of<>& sums) {
  store_matrix_sync(to, sums);
}

// error: words_of: K must fill whole words
CASE half_a_word(words_of<b_of<float16_t, 16>, 32>& words) { words.x[0] = 0; }

// error: sparse_fragment: elements have 16 or 8 bits
CASE sparse_floats(sparse_fragment<b_of<float, 32>>& b) { b.indices.x[0] = 0; }

template <class Operand, int Groups>
CASE unpack(Operand& result) {
  const per_line<Operand, float16_t> scales[Groups]{};
  const per_line<Operand, int32_t> zeros[Groups]{};
  result = dequantize<Operand, int8_t>({}, scales, zeros);
}

// error: dequantize, unpack_codes, sparse_fragment: the operand must be
CASE unpack_padded(fragment<matrix_b, 16, 20, 32, float16_t>& b) {
  unpack<fragment<matrix_b, 16, 20, 32, float16_t>, 1>(b);
}

// error: dequantize: a group must have a multiple of 32
CASE small_groups(b_of<float16_t, 32>& b) { unpack<b_of<float16_t, 32>, 2>(b); }

// error: dequantize: it makes float16_t or bfloat16_t
CASE unpack_to_floats(b_of<float, 32>& b) { unpack<b_of<float, 32>, 1>(b); }
