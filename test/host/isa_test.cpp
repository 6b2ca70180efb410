// The AMD rows against tables that were made from AMD's own tools, in the folder WAVEMMA_ISA_DIR.
#include <gtest/gtest.h>
#include <wavemma/target/instruction_table.hpp>

#include <fstream>
#include <iomanip>
#include <map>
#include <set>
#include <sstream>

namespace {

using namespace wavemma::detail;
using record = std::map<std::string, std::string>;

std::vector<std::string> split(const std::string& line) {
  std::vector<std::string> fields;
  for (std::istringstream in(line + ","); in.peek() != EOF;) {
    std::string& field = fields.emplace_back();
    if (in.peek() == '"') {
      (in >> std::quoted(field)).ignore();
    } else {
      std::getline(in, field, ',');
    }
  }
  return fields;
}

std::vector<record> read_table(const std::string& name) {
  std::ifstream file(WAVEMMA_ISA_DIR "/" + name);
  std::vector<record> records;
  std::vector<std::string> header;
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = split(line.substr(0, line.find('\r')));
    if (header.empty()) {
      header = fields;
      continue;
    }
    record& added = records.emplace_back();
    for (std::size_t i = 0; i < header.size(); ++i) added[header[i]] = fields.at(i);
  }
  return records;
}

target target_of(const record& listed) {
  const std::string arch = listed.at("arch");
  return parse_target((arch + (arch.size() == 5 ? "00" : "")).c_str(), listed.at("wave") == "64");
}

std::string name_of(formats set) {
  const std::map<formats, std::string> names{
      {takes::e4m3, "e4m3"},          {takes::e5m2, "e5m2"}, {takes::e4m3_fnuz, "e4m3fnuz"},
      {takes::e5m2_fnuz, "e5m2fnuz"}, {takes::iu8, "iu8"},   {takes::iu4, "iu4"},
      {takes::f8f6f4, "f8f6f4"}};
  return names.count(set) != 0 ? names.at(set)
                               : describe(static_cast<format>(log2_of(static_cast<int>(set)))).name;
}

/// Calls `visit(ours, theirs)` for each of an operand's entries. B is compared transposed.
template <class Visit>
void compare(const std::vector<record>& table, const std::string& operand, const layout& ours,
             int spacing, Visit visit) {
  int entries = 0;
  for (const record& entry : table) {
    if (entry.at("operand") != operand) continue;
    const coord theirs{std::stoi(entry.at("row")), std::stoi(entry.at("col"))};
    visit(ours.lane(std::stoi(entry.at("lane"))) +
              ours.element(std::stoi(entry.at("element")) / spacing),
          operand.find('B') != std::string::npos ? transposed(theirs) : theirs);
    ++entries;
  }
  EXPECT_EQ(entries, ours.lane.size() * ours.element.size()) << operand;
}

/// Only these hold K in another order than the manual's, which is harmless if A and B agree. It
/// gives each lane one run of K, where the hardware has two, or has the runs in another order.
bool may_reorder_k(target t) {
  return t.is(family::gfx12_w32 | family::gfx12_w64 | family::gfx1250);
}

void expect_same_layouts(target t, const instruction& row, const std::vector<record>& table) {
  const auto equal = [](coord ours, coord theirs) { ASSERT_TRUE(ours == theirs); };
  const int spacing = t.is(family::gfx11) && bits_of(row.c) == 16 ? 2 : 1;
  compare(table, "C", accumulator_layout(t, row), spacing, equal);
  compare(table, "D", accumulator_layout(t, row), spacing, equal);

  std::map<int, int> their_k;
  const auto same_up_to_k = [&](coord ours, coord theirs) {
    ASSERT_EQ(ours.row, theirs.row);
    ASSERT_EQ(their_k.emplace(ours.col, may_reorder_k(t) ? theirs.col : ours.col).first->second,
              theirs.col);
  };
  using variants = std::map<std::string, format>;
  const auto first = static_cast<format>(log2_of(lowest_bit(static_cast<int>(row.a))));
  for (const auto& [suffix, f] :
       row.scales() ? variants{{"_f8", format::e4m3}, {"_f6", format::e2m3}, {"_f4", format::e2m1}}
                    : variants{{"", first}}) {
    compare(table, "A" + suffix, operand_layout(t, row, true, f), 1, same_up_to_k);
    compare(table, "B" + suffix, operand_layout(t, row, false, f), 1, same_up_to_k);
  }
  std::set<int> reached;
  for (const auto& [ours, theirs] : their_k) reached.insert(theirs);
  EXPECT_EQ(reached.size(), static_cast<std::size_t>(row.k));

  if (table.back().at("operand").rfind("scale", 0) == 0) {
    const layout scales = operand_layout(tiling_of(t, row), row.m, 1, 1, 0);
    compare(table, "scale_A", scales, 1, equal);
    compare(table, "scale_B", scales, 1, equal);
  }
}

/// Dense instructions with a known layout that the library has no use for.
bool is_left_out(const record& listed) {
  const std::string key = listed.at("arch") + " " + listed.at("wave") + " " + listed.at("mnemonic");
  // These truncate their sums.
  const bool narrow_sums = listed.at("c_type") == "bf16" ||
                           (listed.at("c_type") == "f16" && listed.at("arch") == "gfx11");
  return narrow_sums ||
         key == "gfx90a 64 v_mfma_f32_16x16x8bf16" ||  // Half the rate of the _1k forms.
         key == "gfx90a 64 v_mfma_f32_32x32x4bf16" ||
         key == "gfx12 64 v_wmma_i32_16x16x16_iu4";  // As slow as 16x16x32, in half the lanes.
}

TEST(isa, rows_equal_the_published_tables) {
  const std::vector<record> listing = read_table("instructions.csv");
  if (listing.empty()) GTEST_SKIP() << "skipped: no instruction tables in " WAVEMMA_ISA_DIR;
  const instruction_list& rows = instruction_table<>::rows;
  std::vector<families> confirmed(instruction_count);
  for (const record& listed : listing) {
    if (listed.at("layout").empty() || listed.at("sparse") == "1" || is_left_out(listed)) continue;
    SCOPED_TRACE(listed.at("layout"));
    const target t = target_of(listed);
    int index = 0;
    while (index < instruction_count &&
           !(t.is(rows[index].targets) &&
             listed.at("builtin") == std::string("__builtin_amdgcn_") + rows[index].name)) {
      ++index;
    }
    ASSERT_LT(index, instruction_count) << "the table has no such row";
    const instruction& row = rows[index];
    confirmed.at(index) |= t.isa;
    EXPECT_EQ(listed.at("M") + " " + listed.at("N") + " " + listed.at("K"),
              std::to_string(row.m) + " " + std::to_string(row.n) + " " + std::to_string(row.k));
    EXPECT_EQ(listed.at("a_type") + " " + listed.at("b_type") + " " + listed.at("c_type"),
              name_of(row.a) + " " + name_of(row.b) + " " + name_of(set_of(row.c)));
    EXPECT_EQ(listed.at("flops_per_cu_cycle"), row.rate == 0 ? "" : std::to_string(row.rate));
    expect_same_layouts(t, row, read_table(listed.at("layout")));
  }
  for (int index = 0; index < instruction_count; ++index) {
    EXPECT_EQ(confirmed.at(index),
              rows[index].targets & ~(family::nvidia | family::gfx9_4_generic | family::gfx117))
        << rows[index].name;
  }
}

}  // namespace
