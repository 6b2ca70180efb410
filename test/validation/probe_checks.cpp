#include "validation/probe_checks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace test {
namespace {

using element_function = std::function<double(int, int)>;

std::mt19937& random() {
  static std::mt19937 engine;
  return engine;
}

/// Two matrices for a kernel to start from, and what it then reports.
class probe {
 public:
  probe(fragment_info frag, int reports, const element_function& value)
      : first(frag.rows, frag.cols, value),
        second(frag.rows, frag.cols, value),
        first_(first.values),
        second_(second.values),
        slots_(std::vector<slot>(std::size_t{1} * reports * slots_each)) {}

  void run(probe_launcher launch, probe_arguments in = {}) {
    in.first = first_.data();
    in.second = second_.data();
    in.slots = slots_.data();
    launch(in);
    reported_ = slots_.read();
  }

  /// Report `index` holds this matrix: each element has one owner, and every copy agrees.
  void expect(int index, int rows, int cols, const element_function& wanted) const {
    SCOPED_TRACE(testing::Message() << "report " << index);
    matrix owners(rows, cols, [](int, int) { return 0; });
    for (int i = 0; i < slots_each; ++i) {
      const slot& s = reported_.at((std::size_t{1} * index * slots_each) + i);
      if (!s.written) continue;
      ASSERT_EQ(s.is_padding, s.row >= rows || s.col >= cols);
      if (s.is_padding) continue;
      ASSERT_PRED2(same_number, s.value, wanted(s.row, s.col))
          << "at (" << s.row << ", " << s.col << ")";
      owners(s.row, s.col) += s.is_copy ? 0 : 1;
    }
    expect_near(owners, {rows, cols, [](int, int) { return 1; }});
  }

  void expect_zero_padding() const {
    for (const slot& s : reported_) ASSERT_TRUE(!s.is_padding || s.value == 0);
  }

  // NOLINTBEGIN(cppcoreguidelines-non-private-member-variables-in-classes): the checks' inputs.
  matrix first;
  matrix second;
  // NOLINTEND(cppcoreguidelines-non-private-member-variables-in-classes)

 private:
  device_vector<double> first_;
  device_vector<double> second_;
  device_vector<slot> slots_;
  std::vector<slot> reported_;
};

element_function any_value(format f) {
  random().seed(1);
  return [f](int, int) { return random_value(f, random()); };
}

/// So small that sums are exact in any order.
element_function small_integer(format f) {
  random().seed(2);
  return [f](int, int) { return round_to(f, std::uniform_int_distribution<>(-6, 6)(random())); };
}

double fold(const matrix& m, int line, bool is_row,
            const std::function<double(double, double)>& op) {
  double result = is_row ? m(line, 0) : m(0, line);
  for (int i = 1; i < (is_row ? m.cols : m.rows); ++i)
    result = op(result, is_row ? m(line, i) : m(i, line));
  return result;
}

double larger(double a, double b) { return std::max(a, b); }

}  // namespace

void check_cast(fragment_info from, fragment_info to, bool transposes, probe_launcher launch) {
  probe p(from, 1, any_value(from.element));
  p.run(launch);
  p.expect(0, to.rows, to.cols, [&](int row, int col) {
    // NOLINTNEXTLINE(readability-suspicious-call-argument): a transpose swaps them.
    return round_to(to.element, transposes ? p.first(col, row) : p.first(row, col));
  });
}

void check_visits(fragment_info frag, probe_launcher launch) {
  probe p(frag, 1, small_integer(frag.element));
  const device_vector<int> counts(std::vector<int>(p.first.values.size()));
  probe_arguments in;
  in.counts = counts.data();
  p.run(launch, in);
  p.expect(0, frag.rows, frag.cols, [&](int row, int col) {
    return round_to(frag.element, p.first(row, col) + ((row + (2 * col)) % 5));
  });
  EXPECT_EQ(counts.read(), std::vector<int>(p.first.values.size(), 11));
}

void check_arithmetic(fragment_info frag, probe_launcher launch) {
  probe p(frag, 4, small_integer(frag.element));
  p.run(launch);
  const matrix& x = p.first;
  const matrix& y = p.second;
  p.expect(0, x.rows, x.cols,
           [&](int r, int c) { return (3 * x(r, c)) - (y(r, c) * x(r, c)) + 1; });
  p.expect(1, x.rows, x.cols, [&](int r, int c) { return -(x(r, c) + y(r, c)) / 4; });
  p.expect(2, x.rows, x.cols, [&](int r, int c) { return std::max(x(r, c), y(r, c) + 2); });
  p.expect(3, x.rows, x.cols, [&](int r, int c) {
    return fold(y, c, false, larger) - x(r, c) + fold(y, r, true, larger);
  });
}

void check_reductions(fragment_info frag, probe_launcher launch) {
  probe p(frag, 7, small_integer(frag.element));
  p.run(launch);
  const matrix& x = p.first;
  const auto smaller = [](double a, double b) { return std::min(a, b); };
  p.expect(0, x.rows, 1, [&](int r, int) { return fold(x, r, true, std::plus<>()); });
  p.expect(1, 1, x.cols, [&](int, int c) { return fold(x, c, false, std::plus<>()); });
  p.expect(2, x.rows, 1, [&](int r, int) { return fold(x, r, true, larger); });
  p.expect(3, 1, x.cols, [&](int, int c) { return fold(x, c, false, larger); });
  p.expect(4, x.rows, 1, [&](int r, int) { return fold(x, r, true, smaller); });
  p.expect(5, 1, x.cols, [&](int, int c) { return fold(x, c, false, smaller); });
  p.expect(6, x.rows, x.cols, [&](int r, int) { return fold(x, r, true, larger); });
}

void check_vector_memory(fragment_info frag, probe_launcher launch) {
  const int length = frag.rows * frag.cols;
  for (const int count : {length, length - 3, 1}) {
    SCOPED_TRACE(testing::Message() << "count " << count);
    probe p(frag, 1, small_integer(frag.element));
    const matrix values(1, count, small_integer(format::f16));
    const image from(values, format::f16, {false, true});
    const image to({1, count, [](int, int) { return 100; }}, format::f32, {false, true});
    p.run(launch,
          {nullptr, nullptr, nullptr, from.argument(), to.argument(), count, count, nullptr});
    p.expect(0, frag.rows, frag.cols,
             [&](int r, int c) { return r + c < count ? values(0, r + c) : 0; });
    expect_near(to.read(), {1, count, [&](int, int i) { return 100 + values(0, i); }});
  }
}

void check_edges(fragment_info frag, format loaded, format stored, probe_launcher launch) {
  std::mt19937 sizes(3);
  const auto any_size = [&](int full) { return std::uniform_int_distribution<>(1, full)(sizes); };
  for (int trial = 0; trial < 16 && !testing::Test::HasFailure(); ++trial) {
    const std::vector<std::pair<int, int>> limits{
        {frag.rows + 5, frag.cols},
        {any_size(frag.rows), any_size(frag.cols)},
        trial < 8 ? std::pair{any_size(frag.rows), frag.cols + 1}
                  : std::pair{frag.rows, any_size(frag.cols)},
        trial < 8 ? std::pair{0, frag.cols} : std::pair{frag.rows, -7}};
    const auto [limit_rows, limit_cols] = limits.at(trial % 4);
    const int rows = std::clamp(limit_rows, 0, frag.rows);
    const int cols = std::clamp(limit_cols, 0, frag.cols);
    SCOPED_TRACE(testing::Message()
                 << "trial " << trial << ", bounds " << limit_rows << " x " << limit_cols);

    probe p(frag, 1, any_value(frag.element));
    const matrix values = random_matrix(rows, cols, loaded, sizes);
    const image from(values, loaded, {trial / 4 % 2 != 0, trial >= 8});
    const image to({rows, cols, [](int, int) { return 0; }}, stored,
                   {trial / 4 % 2 != trial % 2, trial >= 8});
    p.run(launch, {nullptr, nullptr, nullptr, from.argument(), to.argument(), limit_rows,
                   limit_cols, nullptr});
    const auto held = [&](int r, int c) {
      return r < rows && c < cols ? round_to(frag.element, values(r, c)) : 0;
    };
    p.expect(0, frag.rows, frag.cols, held);
    p.expect_zero_padding();
    expect_near(to.read(),
                {rows, cols, [&](int r, int c) { return round_to(stored, held(r, c)); }});
  }
}

void check_atomic_store(fragment_info frag, format stored, int waves, probe_launcher launch) {
  for (const bool col_major : {false, true}) {
    probe p(frag, 1, small_integer(frag.element));
    const image to({frag.rows - 1, frag.cols - 2, [&](int r, int c) { return p.second(r, c); }},
                   stored, {col_major, true});
    p.run(launch,
          {nullptr, nullptr, nullptr, {}, to.argument(), frag.rows - 1, frag.cols - 2, nullptr});
    expect_near(to.read(), {frag.rows - 1, frag.cols - 2, [&](int r, int c) {
                              return p.second(r, c) + (waves * p.first(r, c));
                            }});
  }
}

}  // namespace test
