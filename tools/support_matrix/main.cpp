// Prints docs/support.md.
#include <wavemma/fragment/fragment.hpp>
#include <wavemma/target/sparse_instructions.hpp>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "cell.hpp"
#include "support/error_bound.hpp"

namespace support {
namespace {

using row = std::vector<std::string>;

void print_table(const row& header, const std::vector<row>& rows) {
  const auto print = [](const row& cells) {
    for (const std::string& text : cells) std::cout << "| " << text << ' ';
    std::cout << "|\n";
  };
  std::cout << '\n';
  print(header);
  print(row(header.size(), "---"));
  std::for_each(rows.begin(), rows.end(), print);
}

cell cell_for(const gpu_family& family, const combination& types) {
  cell first = cell_for(detail::parse_target(family.targets.front().c_str()), types);
  for (const std::string& name : family.targets) {
    if (cell_for(detail::parse_target(name.c_str()), types) == first) continue;
    throw std::runtime_error(name + " differs from the rest of " + family.title + " in " +
                             name_of(types) + ": give it a family of its own in subjects.hpp");
  }
  return first;
}

std::string peak_of(const cell& way) { return way.rate == 0 ? "?" : std::to_string(way.rate); }

void print_introduction() {
  std::cout << R"(# Support

<!-- Printed by tools/support_matrix from the library's tables. Build the target update-support. -->

Use this page to see which types your GPU multiplies natively. Every combination of types compiles
for every target. If a target has no instruction for it, the library uses a wider one that loses
nothing, or else vector code. A kernel can ask with `is_native`, and host code with `is_native_on`.

**Nothing here has run on an AMD GPU.** [Targets](#targets) says how each family was checked.

M, N and K may each be from 1 to )"
            << detail::largest_extent << ", and one fragment has at most "
            << detail::largest_fragment << R"( elements; a larger one
does not compile. Matrices in memory may be of any size.
)";
}

void print_types() {
  std::cout << R"(
## Types

Each cell gives the instruction's peak rate, in operations per compute unit and clock cycle. A
multiply-add counts as two. The rate is **bold** if the type is native, and in parentheses if it is
emulated, which costs extra instructions. `?` means that the rate is unknown, and `v` means vector
code. All NVIDIA columns show an A100's rates, with i8's in place of fp8's. None is a measurement.

Sums are f32, f64 or i32 unless an arrow names another type. fp8 and bf8 are OCP's E4M3 and E5M2,
fp6 and bf6 are E2M3 and E3M2, xf32 is NVIDIA's tf32, and MX is a product with `block_scales`. The
mixed pairs are examples: any two floats of 8 bits or fewer can be multiplied (with scales, any but
the FNUZ ones), and so can any two integers of one width.
)";
  row header{"Types"};
  for (const gpu_family& family : gpu_families()) header.push_back(family.title);
  std::vector<row> rows;
  for (const combination& types : combinations()) {
    row& cells = rows.emplace_back(row{name_of(types)});
    for (const gpu_family& family : gpu_families()) {
      const cell way = cell_for(family, types);
      if (way.instruction.empty()) {
        cells.emplace_back("v");
      } else {
        cells.push_back(way.emulation.empty() ? "**" + peak_of(way) + "**"
                                              : "(" + peak_of(way) + ")");
      }
    }
  }
  print_table(header, rows);
}

/// The shapes of a family's sparse instructions for one format.
template <format F, detail::families Family = 1>
std::string sparse_shapes(detail::families isa) {
  if constexpr (Family < detail::family::last) {
    if (isa != Family) return sparse_shapes<F, 2 * Family>(isa);
  }
  std::string shapes;
  const auto add = [&](const std::string& tile, int k) {
    if (k != 0) append(shapes, tile + "x" + std::to_string(k));
  };
  add("16x8", detail::sparse_row<Family, 8, F>::k);
  add("16x16", detail::sparse_row<Family, 16, F>::k);
  add("32x32", detail::sparse_row<Family, 32, F>::k);
  return shapes.empty() ? "-" : shapes;
}

template <format... F>
void print_sparse() {
  std::cout << R"(
## Sparse types

These are the instructions for a [`sparse_fragment`](weights.md#a-format-of-your-own). AMD's take it as
B, and NVIDIA's as A. Where a cell is `-`, and on gfx12 with 64-lane waves, the fragment is expanded
and multiplied as a dense one. A group product on sm_90a has `wgmma` forms of the same types.
)";
  std::vector<row> rows;
  for (const gpu_family& family : gpu_families()) {
    const detail::families isa = detail::parse_target(family.targets.front().c_str()).isa;
    rows.push_back({family.title, sparse_shapes<F>(isa)...});
  }
  print_table({"Family", name_of(F)...}, rows);
}

void print_targets() {
  std::cout << R"(
## Targets

The validation suite tests fragments and tiles, and compiles for every target. *Hardware* means that
it ran on that GPU, *emulator* that its machine code ran on an emulator, and *model* that it ran on
the CPU model. [What has been tested](checks.md) covers the operators and the rest of the library.

gfx11 and gfx12 names take `-w64` for 64-lane waves. *Others* are the GPUs whose matrix units, if
any, go unused: every other AMD name, and NVIDIA's before sm_80.
)";
  std::vector<row> rows;
  for (const gpu_family& family : gpu_families()) {
    std::string names;
    for (const std::string& name : family.targets) append(names, name);
    rows.push_back({family.title, names, family.checked});
  }
  print_table({"Family", "Target names", "Checked by"}, rows);
}

std::string two_digits(double value) {
  std::ostringstream text;
  text << std::scientific << std::setprecision(1) << value;
  return text.str();
}

void print_errors() {
  std::cout << R"(
## Error bound

Integer products are exact, and wrap or saturate. For floats, on every target, each element of D is
within `r * (|c| + sum |a| |b|) + t` of the exact result for the operands that the fragments hold.
A subnormal operand counts in that sum as the least normal number. The bound depends only on K and the
types of C and D, except that 8-bit floats on sm_89 and later add 2^-8 to `r`. It does not cover
overflow, or the [subnormals that are flushed](numerics.md#subnormals). Each cell gives `r`, and then
`t` unless that is 0.
)";
  const auto depths = {16, 128, detail::largest_extent};
  row header{"C", "D"};
  for (const int k : depths) header.push_back("K = " + std::to_string(k));
  std::vector<row> rows;
  for (const format d : {format::f64, format::f32, format::f16, format::bf16}) {
    const auto add = [&](format c) {
      row& cells = rows.emplace_back(row{name_of(c), name_of(d)});
      for (const int k : depths) {
        const test::error_bound bound = test::bound_for(c, d, k);
        cells.push_back(two_digits(bound.relative));
        if (bound.absolute != 0) append(cells.back(), two_digits(bound.absolute));
      }
    };
    if (d != detail::sum_format(d)) add(detail::sum_format(d));
    add(d);
  }
  print_table(header, rows);
}

/// A row for each instruction, with the combinations that use it.
void print_instructions_of(const gpu_family& family) {
  std::vector<std::string> order;
  std::map<std::string, std::map<std::string, std::string>> users;
  for (const combination& types : combinations()) {
    const cell way = cell_for(family, types);
    if (way.instruction.empty()) continue;
    if (users.count(way.instruction) == 0) order.push_back(way.instruction);
    append(users[way.instruction][way.emulation], name_of(types));
  }
  if (order.empty()) return;

  std::vector<row> rows;
  for (const std::string& instruction : order) {
    std::string emulated;
    for (const auto& [how, types] : users[instruction]) {
      if (!how.empty()) append(emulated, "*" + how + ":* " += types, "<br>");
    }
    rows.push_back({"`" + instruction + "`", users[instruction][""], emulated});
  }
  std::cout << "\n### " << family.title << '\n';
  print_table({"Instruction", "Native", "Emulated"}, rows);
}

void print_instructions() {
  std::cout << R"(
## Instructions

These are the choices for a 16 x 16 fragment with a long K; a short K may take a shorter form. On
gfx9, a fragment whose M and N round up to multiples of 32 takes the 32 x 32 form, f64 aside. AMD's
names follow `__builtin_amdgcn_`, less the wave size, and are given B first. NVIDIA's follow
`mma.sync.aligned.`. On sm_90a, a `group_product` may use `wgmma` instead.
)";
  print_table(
      {"Emulation", "Means"},
      {{"widened", "The operands are converted, exactly, to the instruction's types"},
       {"offset", "u8 is given as i8 less 128, and further products correct the sums"},
       {"f32 sums", "The sums are f32 within one `mma_sync`, and rounded at its end"},
       {"scaled apart", "Each block of 32 is multiplied alone, then scaled by vector code"}});
  for (const gpu_family& family : gpu_families()) print_instructions_of(family);
}

}  // namespace
}  // namespace support

int main() {
  try {
    support::print_introduction();
    support::print_types();
    using support::format;
    support::print_sparse<format::f16, format::bf16, format::i8, format::e4m3, format::e5m2,
                          format::e4m3_fnuz, format::e5m2_fnuz>();
    support::print_targets();
    support::print_errors();
    support::print_instructions();
  } catch (const std::exception& error) {
    std::cerr << "support_matrix: error: " << error.what() << '\n';
    return 1;
  }
}
