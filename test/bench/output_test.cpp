#include <sys/stat.h>

#include <map>

#include "harness.hpp"

namespace wavemma::bench {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using output = bench_test;

// The cells of a two-line CSV without quotes, by heading.
std::map<std::string, std::string> cells(const fs::path& path) {
  std::ifstream file(path);
  std::array<std::string, 2> lines;
  for (std::string& line : lines) std::getline(file, line);
  std::istringstream headings(lines[0]);
  std::istringstream values(lines[1]);
  std::map<std::string, std::string> result;
  for (std::string heading; std::getline(headings, heading, ',');) {
    std::getline(values, result[heading], ',');
  }
  return result;
}

// The fixtures are what version 1 wrote for this command. Never regenerate them.
TEST_F(output, keeps_every_field_of_version_1) {
  records(all_passed, {"--size=5x7x11", "--type=i8", "--alpha=2", "--beta=-1", "--csv=out.csv"});
  const fs::path fixtures = FIXTURES;

  json old_json = json::parse(contents(fixtures / "version_1.json")).flatten();
  const json new_json = json::parse(contents("out.json")).flatten();
  ASSERT_EQ(old_json.at("/format_version"), 1);
  old_json["/format_version"] = 2;
  for (const auto& field : old_json.items())
    EXPECT_EQ(new_json.at(field.key()), field.value()) << field.key();

  auto old_csv = cells(fixtures / "version_1.csv");
  ASSERT_EQ(old_csv.at("format_version"), "1");
  old_csv["format_version"] = "2";
  const auto new_csv = cells("out.csv");
  for (const auto& [heading, value] : old_csv) EXPECT_EQ(new_csv.at(heading), value) << heading;
}

// wavemma-plot's tests read this fixture, so the two programs agree.
TEST_F(output, keeps_every_field_of_version_2) {
  records(all_passed, {"--size=5x7x11", "--type=i8", "--alpha=2", "--beta=-1"});
  const json kept = json::parse(contents(fs::path(FIXTURES) / "version_2.json")).flatten();
  const json written = json::parse(contents("out.json")).flatten();
  for (const auto& field : kept.items())
    EXPECT_EQ(written.at(field.key()), field.value()) << field.key();
}

TEST_F(output, marks_model_rows_everywhere) {
  records(all_passed, {"--size=2x2x2"});
  EXPECT_FALSE(has(out, "CPU"));

  gpu.properties.model = true;
  const json record = records(all_passed, {"--size=2x2x2", "--csv=out.csv"})[0];
  EXPECT_EQ(record.at("model"), true);
  EXPECT_EQ(record.at("timed_on"), "cpu");
  EXPECT_EQ(cells("out.csv").at("model"), "true");
  EXPECT_TRUE(has(out, "\nmodel  f16"));
  EXPECT_TRUE(has(out, "CPU TFLOP/s"));
}

TEST_F(output, keeps_text_as_text_in_csv) {
  gpu.properties.name = "=GPU \"X\", rev 2";
  records(all_passed, {"--size=2x2x2", "--csv=out.csv"});
  EXPECT_TRUE(has(contents("out.csv"), "\n2,\"'=GPU \"\"X\"\", rev 2\",false,"));
}

TEST_F(output, gives_the_share_of_peak_only_where_it_is_known) {
  // Each vendor's own figure for that card, at that clock.
  const auto peak = [&](const char* name, const char* architecture, int units, double mhz,
                        const char* type) {
    gpu.properties = {name, false, "", size_t{1} << 20, architecture, units, mhz * 1e6};
    const json record = records(all_passed, {"--size=2x2x2", "--type", type})[0];
    if (record.at("peak_tflops").is_null()) return has(out, "of peak") ? -1.0 : 0.0;
    const double value = record.at("peak_tflops");
    EXPECT_DOUBLE_EQ(record.at("share_of_peak").get<double>() * value, record.at("tflops"));
    return value;
  };
  EXPECT_NEAR(peak("NVIDIA A100-SXM4-80GB", "sm_80", 108, 1410, "f16"), 312, 1);
  EXPECT_NEAR(peak("NVIDIA H100 80GB HBM3", "sm_90", 132, 1830, "bf16"), 989, 1);
  EXPECT_NEAR(peak("NVIDIA H100 80GB HBM3", "sm_90", 132, 1830, "fp8"), 1979, 1);
  EXPECT_NEAR(peak("AMD Instinct MI300X", "gfx942:xnack-", 304, 2100, "f16"), 1307, 1);
  EXPECT_NEAR(peak("Radeon RX 7900 XTX", "gfx1100", 48, 2500, "f16"), 123, 1);
  EXPECT_EQ(peak("NVIDIA H100 80GB HBM3", "sm_90", 132, 1830, "f32"), 0);
  EXPECT_EQ(peak("NVIDIA GeForce RTX 4090", "sm_89", 128, 2520, "f16"), 0);
}

TEST_F(output, marks_three_xf32_and_gives_it_a_third_of_the_peak) {
  gpu.properties = {"NVIDIA A100", false, "", size_t{1} << 20, "sm_80", 108, 1410e6};
  gpu.ours = [](const gemm_call& call) {
    EXPECT_TRUE(call.three_xf32);
    plain_gemm(call);
  };
  const json record =
      records(all_passed, {"--size=2x2x2", "--type=f32", "--precision=three_xf32"})[0];
  EXPECT_EQ(record.at("precision"), "three_xf32");
  EXPECT_NEAR(record.at("peak_tflops"), 156.0 / 3, 0.1);
  EXPECT_TRUE(has(out, "three_xf32"));
}

TEST_F(output, sends_progress_to_standard_error) {
  records(all_passed, {"--size=2x2x2,3x3x3"});
  EXPECT_TRUE(has(err, "[2/2] f16 3x3x3 rcr"));
  EXPECT_FALSE(has(out, "[2/2]"));
}

TEST_F(output, refuses_bad_paths_before_any_work) {
  expect_refusal({"--csv=good.csv", "--json=missing/out.json"}, "cannot write 'missing/out.json'");
  expect_refusal({"--csv=."}, "directory");
  expect_refusal({"--csv=new/"}, "directory");
  expect_refusal({"--csv", ""}, "cannot write ''");
  expect_refusal({"--csv=out", "--json=./out"}, "same file");
  EXPECT_EQ(files(), words{});
}

TEST_F(output, survives_a_run_that_stops_half_way) {
  std::ofstream("old.csv") << "precious";
  gpu.ours = [](const gemm_call& call) {
    if (call.size.m == 3) throw std::runtime_error("the GPU fell off the bus");
    plain_gemm(call);
  };
  EXPECT_EQ(bench({"--size=2x2x2,3x3x3", "--csv=old.csv", "--json=new.json"}), not_run);
  EXPECT_TRUE(has(err, "fell off the bus"));
  EXPECT_TRUE(has(out, "2x2x2  PASS"));
  EXPECT_EQ(contents("old.csv"), "precious");
  EXPECT_EQ(cells("old.csv.partial").at("m"), "2");
  EXPECT_EQ(json::parse(contents("new.json")).at("results").size(), 1U);
  EXPECT_EQ(json::parse(contents("new.json")).at("complete"), false);
  EXPECT_TRUE(has(err, "the finished rows are in 'old.csv.partial'"));
}

TEST_F(output, replaces_no_file_unless_all_can_be_written) {
  std::ofstream("old") << "precious";
  EXPECT_EQ(bench({"--size=2x2x2", "--csv=old", "--json=/dev/full"}), not_run);
  EXPECT_TRUE(has(err, "cannot write '/dev/full'"));
  EXPECT_EQ(bench({"--size=2x2x2", "--csv=/dev/full", "--json=old"}), not_run);
  EXPECT_EQ(files(), words{"old"});
  EXPECT_EQ(contents("old"), "precious");
}

TEST_F(output, replaces_a_linked_file_and_keeps_its_permissions) {
  constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  std::ofstream("my results.csv") << "old";
  fs::permissions("my results.csv", owner_only);
  fs::create_symlink("my results.csv", "link.csv");
  EXPECT_EQ(bench({"--size=2x2x2", "--csv=link.csv"}), all_passed);
  EXPECT_TRUE(fs::is_symlink("link.csv"));
  EXPECT_TRUE(has(contents("my results.csv"), "format_version,"));
  EXPECT_EQ(fs::status("my results.csv").permissions(), owner_only);
  EXPECT_EQ(files().size(), 2U);
}

TEST_F(output, writes_into_a_pipe) {
  ASSERT_EQ(mkfifo("pipe", S_IRWXU), 0);
  std::fstream pipe("pipe");  // Open both ways, so that neither side waits for the other.
  EXPECT_EQ(bench({"--size=2x2x2", "--csv=pipe"}), all_passed);
  ASSERT_TRUE(fs::is_fifo("pipe"));
  pipe << "end\n" << std::flush;
  std::string line;
  std::getline(pipe, line);
  EXPECT_TRUE(has(line, "format_version,"));
}

}  // namespace
}  // namespace wavemma::bench
