// One GEMM on the device beside a plain loop. Types and layouts are run-time values here, so that
// each test can go through the few instantiations that there are.
#pragma once

#include <gtest/gtest.h>

#include <wavemma/gemm.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "support/matrix.hpp"

namespace test {

using wavemma::detail::lesser;

inline const wavemma::detail::device_facts& device_facts() {
  const wavemma::detail::device_facts* found = nullptr;
  if (wavemma::detail::find_device(found) != hipSuccess) throw std::runtime_error("no device");
  return *found;
}

inline int compute_units() { return device_facts().compute_units; }

struct any_view {
  void* data = nullptr;
  int rows = 0;
  int cols = 0;
  size_t ld = 0;

  template <class T, class Layout>
  [[nodiscard]] wavemma::matrix_view<T, Layout> as() const {
    return {static_cast<T*>(data), rows, cols, ld};
  }
};

struct gemm_call {
  double alpha = 1;
  double beta = 0;
  any_view a, b, c, d;
  wavemma::gemm_options options;
};

struct gemm_kind {
  const char* name;
  format in, out;
  bool a_col_major, b_col_major, d_col_major;
  hipError_t (*launch)(const gemm_call&);
  wavemma::detail::shape_set compiled;

  /// The tile shapes that it has on this device.
  [[nodiscard]] std::vector<int> shapes_here() const {
    const bool strided_b =
        wavemma::detail::bits_of(in) == 16 && (d_col_major ? a_col_major : !b_col_major);
    const auto here = compiled & wavemma::detail::shapes_on(device_facts().code, in, strided_b);
    std::vector<int> found;
    for (int shape = 0; shape < wavemma::detail::gemm_shape_count; ++shape) {
      if ((here >> shape & 1U) != 0) found.push_back(shape);
    }
    return found;
  }

  [[nodiscard]] bool has(int shape) const {
    const std::vector<int> here = shapes_here();
    return shape < 0 || std::count(here.begin(), here.end(), shape) != 0;
  }
};

template <class In, class A, class B, class Out, class D, class Shapes>
gemm_kind kind_of(const char* name) noexcept {
  using wavemma::col_major;
  return {name,
          wavemma::detail::format_of<In>,
          wavemma::detail::format_of<Out>,
          std::is_same_v<A, col_major>,
          std::is_same_v<B, col_major>,
          std::is_same_v<D, col_major>,
          [](const gemm_call& call) {
            return wavemma::gemm<Shapes>(call.alpha, call.a.as<In, A>(), call.b.as<In, B>(),
                                         call.beta, call.c.as<Out, D>(), call.d.as<Out, D>(),
                                         call.options);
          },
          Shapes::bits};
}

/// Matrices one after another between guard bands, with a line of other numbers between them.
class stack {
 public:
  using values = std::function<double(int batch, int row, int col)>;

  stack(int count, int rows, int cols, format f, placement place, const values& value)
      : count_(count),
        rows_(rows),
        cols_(cols),
        col_major_(place.col_major),
        image_(joined(value), f, place) {}

  [[nodiscard]] any_view view() const {
    return {image_.argument().data, rows_, cols_, image_.argument().ldm};
  }

  /// 0 if there is one matrix, which a whole batch then shares.
  [[nodiscard]] size_t stride() const { return count_ == 1 ? 0 : view().ld * pitch(); }

  [[nodiscard]] matrix read() const { return image_.read(); }
  void expect(const values& value, const std::function<double(double)>& slack = nullptr) const {
    const matrix wanted = joined(value);
    expect_near(read(), wanted,
                [&](int row, int col) { return slack ? slack(wanted(row, col)) : 0; });
  }

 private:
  [[nodiscard]] int pitch() const { return (col_major_ ? cols_ : rows_) + 1; }

  [[nodiscard]] matrix joined(const values& value) const {
    const int lines = (count_ * pitch()) - 1;
    return {col_major_ ? rows_ : lines, col_major_ ? lines : cols_, [&](int row, int col) {
              int& line = col_major_ ? col : row;
              const int batch = line / pitch();
              line %= pitch();
              return line == pitch() - 1 ? 77 : value(batch, row, col);
            }};
  }

  int count_;
  int rows_;
  int cols_;
  bool col_major_;
  image image_;
};

/// Whole numbers from -4 to 4 with no pattern, whose sums are exact in any order.
inline stack::values small_numbers(uint32_t seed) {
  return [seed](int batch, int row, int col) {
    uint32_t bits = seed;
    for (const int part : {batch, row, col}) {
      bits = (bits + part) * 0x9e3779b1U;
      bits ^= bits >> 15;
    }
    return static_cast<double>(bits % 9) - 4;
  };
}

struct problem {
  int m, n, k;
  bool awkward = false;
  /// How many different matrices there are: 1, or as many as of D.
  int a_count = 1, b_count = 1, c_count = 1, d_count = 1;
  stack::values a = small_numbers(1), b = small_numbers(2), c = small_numbers(3);
};

/// D starts with the numbers of C. Change `call` at will, and then run it.
class trial {
 public:
  trial(const gemm_kind& kind, const problem& p, int shape = -1)
      : kind_(kind),
        p_(fitted(p, kind.in)),
        a_(p.a_count, p.m, p.k, kind.in, {kind.a_col_major, p.awkward}, p_.a),
        b_(p.b_count, p.k, p.n, kind.in, {kind.b_col_major, p.awkward}, p_.b),
        c_(p.c_count, p.m, p.n, kind.out, {kind.d_col_major, p.awkward}, p.c),
        d_(p.d_count, p.m, p.n, kind.out, {kind.d_col_major, p.awkward}, p.c) {
    call_ = {2, -3, a_.view(), b_.view(), c_.view(), d_.view(), {}};
    call_.options.batch = {p.d_count, a_.stride(), b_.stride(), c_.stride(), d_.stride()};
    call_.options.shape = shape;
  }

  void run(hipError_t status = hipSuccess) const {
    EXPECT_EQ(kind_.launch(call_), status) << wavemma::last_refusal();
    finish_kernel();
  }

  /// Expects `finish(sum, batch, row, col)` in D.
  void expect(const std::function<double(double, int, int, int)>& finish) const {
    std::vector<matrix> products(p_.d_count);
    for (int batch = 0; batch < p_.d_count; ++batch) products[batch] = product(batch);
    const bool may_be_off = is_float(kind_.in) && bits_of(kind_.in) <= 16;
    const double off = may_be_off ? slack_of_sum(p_.k, std::abs(call_.alpha) * 16 * p_.k) : 0;
    // A sum that is a little off may round the other way.
    const double last_place = off > 0 && bits_of(kind_.out) == 16 ? 0x1p-7 : 0;
    d_.expect(
        [&](int batch, int row, int col) {
          return round_to(kind_.out, finish(products[batch](row, col), batch, row, col));
        },
        [&](double wanted) { return off + (last_place * std::abs(wanted)); });
  }

  void expect_done() const {
    expect([&](double sum, int batch, int row, int col) {
      return (call_.alpha * sum) + (call_.beta * p_.c(batch % p_.c_count, row, col));
    });
  }

  void expect_right() const {
    run();
    expect_done();
  }

  void expect_nothing_done(hipError_t status) const {
    run(status);
    d_.expect(p_.c);
  }

  [[nodiscard]] matrix result() const { return d_.read(); }

  gemm_call& call() { return call_; }

 private:
  /// Unsigned operands lose their negative numbers.
  static problem fitted(problem p, format in) {
    for (stack::values* own : {&p.a, &p.b}) {
      if (in != format::u8) break;
      *own = [given = *own](int batch, int row, int col) { return given(batch, row, col) + 4; };
    }
    return p;
  }

  [[nodiscard]] matrix product(int batch) const {
    const matrix a(p_.m, p_.k, [&](int i, int k) { return p_.a(batch % p_.a_count, i, k); });
    const matrix b(p_.n, p_.k, [&](int j, int k) { return p_.b(batch % p_.b_count, k, j); });
    return {p_.m, p_.n, [&](int row, int col) {
              const double* const x = a.values.data() + (size_t{1} * row * p_.k);
              return std::inner_product(x, x + p_.k, b.values.data() + (size_t{1} * col * p_.k),
                                        0.0);
            }};
  }

  gemm_kind kind_;
  problem p_;
  stack a_, b_, c_, d_;
  gemm_call call_;
};

}  // namespace test
