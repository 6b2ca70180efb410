#include "validation/product_checks.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "support/error_bound.hpp"

namespace test {
namespace {

using wavemma::detail::describe;
using wavemma::detail::is_float;

struct operands {
  matrix a, b, c, scales_a, scales_b;
};

class product_test : public testing::Test {
 public:
  enum class users : std::uint8_t { all_lanes, some_lanes, one_lane };

  product_test(const product_spec& spec, product_launcher launch, users of_result)
      : spec_(spec), launch_(launch), users_(of_result) {}

  void TestBody() override {
    const auto& rows = wavemma::detail::instruction_table<>::rows;
    if (spec_.row >= 0 && !device().target.is(rows[spec_.row].targets))
      GTEST_SKIP() << "another GPU's row";
    if (users_ != users::all_lanes) {
      used_by_few_lanes();
      return;
    }
    exact_in_every_layout();
    broadcast_rows();
    if (is_float(spec_.a)) {
      within_the_bound();
      infinity_and_nan();
      subnormals();
      if (spec_.kind == product_kind::scaled) extreme_scales();
    } else {
      overflow();
    }
  }

 private:
  double pick(int low, int high) { return std::uniform_int_distribution<>(low, high)(random_); }

  /// Any integers, or floats so small that no sum is rounded.
  operands exact_operands() {
    const bool narrow = bits_of(spec_.c) == 16 || bits_of(spec_.d) == 16;
    const auto small = [&](format f, int limit) {
      return [this, f, limit](int, int) {
        return is_float(f) ? pick(-limit, limit) : random_value(f, random_);
      };
    };
    const auto scale = [&](int, int) { return narrow ? 1 : std::exp2(pick(-2, 2)); };
    const int blocks = spec_.kind == product_kind::scaled ? spec_.k / 32 : 0;
    return {{spec_.m, spec_.k, small(spec_.a, narrow ? 1 : 3)},
            {spec_.k, spec_.n, small(spec_.b, narrow ? 1 : 3)},
            {spec_.m, spec_.n, small(spec_.c, 9)},
            {spec_.m, blocks, scale},
            {blocks, spec_.n, scale}};
  }

  [[nodiscard]] long double term(const operands& in, int row, int col, int k) const {
    if (spec_.kind == product_kind::bit_xor) return in.a(row, k) != in.b(k, col) ? 1 : 0;
    const long double product = static_cast<long double>(in.a(row, k)) * in.b(k, col);
    return spec_.kind == product_kind::scaled
               ? product * in.scales_a(row, k / 32) * in.scales_b(k / 32, col)
               : product;
  }

  [[nodiscard]] matrix reference(const operands& in) const {
    return {spec_.m, spec_.n, [&](int row, int col) {
              long double sum = in.c(row, col);
              for (int k = 0; k < spec_.k; ++k) sum += term(in, row, col, k);
              const auto result = static_cast<double>(sum);
              if (is_float(spec_.d)) return result;
              return spec_.kind == product_kind::saturating
                         ? round_to(spec_.d, result)
                         : decode(spec_.d, encode(spec_.d, result));
            }};
  }

  /// The factor that makes a subnormal the least normal number.
  static double as_normal(format f, double x) {
    const double least = smallest_subnormal(f) * std::exp2(describe(f).mantissa_bits);
    return x != 0 && std::fabs(x) < least ? least / std::fabs(x) : 1;
  }

  void expect_exact(const matrix& found, const operands& in) const {
    const double slack = is_float(spec_.a) ? slack_of_sum(spec_.k, 9.0 * (spec_.k + 1)) : 0;
    const double scales = spec_.kind == product_kind::scaled ? 16 : 1;
    expect_near(found, reference(in), [=](int, int) { return slack * scales; });
  }

  void expect_within_bound(const matrix& found, const operands& in) const {
    error_bound bound = bound_for(spec_.c, spec_.d, spec_.k);
    if (device().target.cuts_fp8_sums() && bits_of(spec_.a) <= 8) bound.relative += 0x1p-8;
    expect_near(found, reference(in), [&](int row, int col) {
      long double size = std::fabs(in.c(row, col));
      for (int k = 0; k < spec_.k; ++k) {
        size += std::fabs(term(in, row, col, k)) * as_normal(spec_.a, in.a(row, k)) *
                as_normal(spec_.b, in.b(k, col));
      }
      return static_cast<double>(bound.relative * size) + bound.absolute;
    });
  }

  /// Bits 0 to 3 of `layouts` make A, B, C and D column-major.
  matrix run(const operands& in, unsigned layouts = 2, bool awkward = false,
             bool broadcast = false) {
    const auto place = [&](unsigned bit) {
      return placement{(layouts >> bit) % 2 != 0, awkward, broadcast && bit < 3};
    };
    const image a(in.a, spec_.a, place(0));
    const image b(in.b, spec_.b, place(1));
    const image c(in.c, spec_.c, place(2));
    const image d({spec_.m, spec_.n, [](int, int) { return 77; }}, spec_.d, place(3));
    const image scales_a(in.scales_a, format::e8m0, {place(0).col_major, awkward});
    const image scales_b(in.scales_b, format::e8m0, {place(1).col_major, awkward});
    const device_vector<int> row({-2});
    launch_({a.argument(), b.argument(), c.argument(), d.argument(), scales_a.argument(),
             scales_b.argument(), row.data()},
            device().target.wave_size());
    finish_kernel();
    if (spec_.row >= 0) {
      EXPECT_EQ(row.read().front(), spec_.row) << "another instruction was chosen";
    }
    return d.read();
  }

  void exact_in_every_layout() {
    for (unsigned variant = 0; variant < 16 && !HasFailure(); ++variant) {
      // D's layout follows the parity of the rest, so that it meets each of them both ways.
      const unsigned layouts = (variant % 8) | (__builtin_parity(variant) << 3);
      SCOPED_TRACE(testing::Message()
                   << "layouts " << layouts << (variant >= 8 ? ", awkward" : ""));
      const operands in = exact_operands();
      expect_exact(run(in, layouts, variant >= 8), in);
    }
  }

  void used_by_few_lanes() {
    operands in = exact_operands();
    for (double& x : in.c.values) x = 0;
    for (matrix* scales : {&in.scales_a, &in.scales_b}) {
      for (double& x : scales->values) x = 1;
    }
    const image a(in.a, spec_.a, {false});
    const image b(in.b, spec_.b, {true});
    const double unwritten = reference(in)(0, 0) + 1;
    const image corner({1, 1, [=](int, int) { return unwritten; }}, spec_.d, {false});
    const image whole({spec_.m, spec_.n, [](int, int) { return 77; }}, spec_.d, {false});
    const bool one_lane = users_ == users::one_lane;
    launch_({a.argument(), b.argument(), {}, (one_lane ? corner : whole).argument(), {}, {}},
            device().target.wave_size());
    finish_kernel();
    matrix found = one_lane ? reference(in) : whole.read();
    if (one_lane) found(0, 0) = corner.read()(0, 0);
    expect_exact(found, in);
  }

  void broadcast_rows() {
    SCOPED_TRACE("ldm = 0");
    operands in = exact_operands();
    in.a = {spec_.m, spec_.k, [&](int, int col) { return in.a(0, col); }};
    in.b = {spec_.k, spec_.n, [&](int row, int) { return in.b(row, 0); }};
    in.c = {spec_.m, spec_.n, [&](int, int col) { return in.c(0, col); }};
    expect_exact(run(in, 2, false, true), in);
  }

  void within_the_bound() {
    SCOPED_TRACE("random values");
    operands in = exact_operands();
    in.a = random_matrix(spec_.m, spec_.k, spec_.a, random_);
    in.b = random_matrix(spec_.k, spec_.n, spec_.b, random_);
    in.c = random_matrix(spec_.m, spec_.n, spec_.c, random_);
    expect_within_bound(run(in), in);
  }

  void infinity_and_nan() {
    SCOPED_TRACE("infinity and NaN");
    constexpr double infinity = std::numeric_limits<double>::infinity();
    operands in = exact_operands();
    if (has_nan(spec_.a)) in.a(0, spec_.k - 1) = std::nan("");
    if (has_infinity(spec_.a)) in.a(1, 0) = infinity;
    if (has_infinity(spec_.b)) in.b(1, 1) = -infinity;
    if (spec_.kind == product_kind::scaled) in.scales_b(0, 2) = std::nan("");
    in.c(2, 3) = infinity;
    expect_exact(run(in), in);
  }

  void subnormals() {
    SCOPED_TRACE("subnormals");
    operands in = exact_operands();
    // Large enough for the results to be normal numbers.
    const double lift = describe(spec_.b).exponent_bits >= 8 ? 0x1p60 : 1;
    for (double& x : in.a.values) x = pick(0, 1) * smallest_subnormal(spec_.a);
    for (double& x : in.b.values) x = pick(0, 1) * lift;
    for (double& x : in.c.values) x = 0;
    const matrix found = run(in);
    // An emulator need not flush; the model must.
    const bool flushes = device().target.flushes_subnormals(spec_.a);
    if (flushes && (device().is_model || found.values == in.c.values)) {
      expect_near(found, in.c);
    } else {
      expect_within_bound(found, in);
    }
  }

  void extreme_scales() {
    SCOPED_TRACE("scales that cancel");
    operands in = exact_operands();
    for (double& x : in.scales_a.values) x = 0x1p127;
    for (double& x : in.scales_b.values) x = 0x1p-127;
    expect_exact(run(in), in);
  }

  void overflow() {
    SCOPED_TRACE("overflow");
    operands in = exact_operands();
    for (double& x : in.c.values)
      x = pick(0, 1) != 0 ? 0x1p31 - 1 - pick(0, 9) : -0x1p31 + pick(0, 9);
    expect_exact(run(in), in);
  }

  product_spec spec_;
  product_launcher launch_;
  users users_;
  std::mt19937 random_{1};
};

void add_test(const product_spec& spec, const char* note, product_launcher launch,
              product_test::users of_result) {
  const std::vector<std::string> kinds{"", "_saturating", "_xor", "_and", "_scaled"};
  testing::Message name;
  name << describe(spec.a).name << '_' << describe(spec.b).name << '_' << describe(spec.c).name
       << '_' << describe(spec.d).name << '_' << spec.m << 'x' << spec.n << 'x' << spec.k
       << kinds.at(static_cast<std::size_t>(spec.kind)) << note;
  if (spec.row >= 0) name << "_row" << spec.row;
  testing::RegisterTest(
      spec.row >= 0 ? "instruction" : "product", name.GetString().c_str(), nullptr, nullptr,
      __FILE__, __LINE__,
      // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): GoogleTest owns it.
      [=]() -> testing::Test* { return new product_test(spec, launch, of_result); });
}

}  // namespace

void register_product(const product_spec& spec, const char* note, product_launcher launch) {
  add_test(spec, note, launch, product_test::users::all_lanes);
}

void register_few_lanes(const product_spec& spec, bool one_lane, product_launcher launch) {
  add_test(spec, one_lane ? "_one_lane" : "_padded", launch,
           one_lane ? product_test::users::one_lane : product_test::users::some_lanes);
}

}  // namespace test
