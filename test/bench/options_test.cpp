#include "host/options.hpp"

#include "harness.hpp"

namespace wavemma::bench {
namespace {

using command_line = bench_test;

options parse(std::vector<const char*> arguments, bool model = false) {
  arguments.insert(arguments.begin(), "wavemma-bench");
  std::ostringstream help;
  return parse_options(static_cast<int>(arguments.size()), arguments.data(), model, help)
      .value_or(options{});
}

words names(const options& parsed) {
  words result;
  for (const problem& p : parsed.problems) result.push_back(to_string(p));
  return result;
}

TEST_F(command_line, defaults_suit_the_device) {
  EXPECT_TRUE(has(testing::PrintToString(names(parse({}))), "f16 4096x4096x4096 rcr"));
  EXPECT_FALSE(parse({}).cold);
  for (const problem& p : parse({}, true).problems) EXPECT_LT(p.size.m * p.size.n, 1 << 17);
}

TEST_F(command_line, lists_repeat_and_take_commas) {
  EXPECT_EQ(names(parse({"--type", "Half, INT8", "--size", " 1X2x03\r", "--size=4 x 5 x 6"})),
            (words{"f16 1x2x3 rcr", "f16 4x5x6 rcr", "i8 1x2x3 rcr", "i8 4x5x6 rcr"}));
}

TEST_F(command_line, the_suite_has_defaults_of_its_own) {
  const options suite = parse({"--suite"});
  EXPECT_EQ(names(suite), names(parse({"--suite", "ALL,thin"})));
  EXPECT_EQ(names(suite), names(parse({"--suite", "--seed=1"})));
  EXPECT_EQ(kernel_name(suite.problems.at(0)), "bf16-bf16-rc");
  EXPECT_TRUE(suite.cold);

  const options changed = parse({"--suite=Cubes, decode", "--random=2", "--warm", "--type=i8"});
  ASSERT_EQ(changed.problems.size(), 4U);
  EXPECT_EQ(kernel_name(changed.problems[0]), "i8-i32-rc");
  EXPECT_FALSE(changed.cold);
}

TEST_F(command_line, types_have_several_spellings) {
  const std::pair<const char*, const char*> spellings[] = {
      {"FP16", "f16"},         {"BF16", "bf16"},  {"float", "f32"}, {"fp32", "f32"},
      {"tf32", "xf32"},        {"double", "f64"}, {"fp64", "f64"},  {"U8", "u8"},
      {"E4M3", "fp8"},         {"f8", "fp8"},     {"e5m2", "bf8"},  {"FP8_FNUZ", "fp8_fnuz"},
      {"bf8_fnuz", "bf8_fnuz"}};
  for (const auto& [typed, meant] : spellings) {
    EXPECT_EQ(name(parse({"--type", typed}).problems[0].type), meant);
  }
}

TEST_F(command_line, blas_layouts_are_column_major) {
  words layouts;
  for (const problem& p :
       parse({"--size=1x1x1", "--layout", "NN,nt,TN", "--layout", "TT", "--layout", "RRR"})
           .problems) {
    layouts.push_back(to_string(p.layout));
  }
  EXPECT_EQ(layouts, (words{"ccc", "crc", "rcc", "rrc", "rrr"}));
  EXPECT_EQ(parse({"--size=1x1x1", "--layout", "all"}).problems.size(), 8U);
}

TEST_F(command_line, numbers_are_decimal_and_scalars_are_rounded_to_the_accumulator) {
  const options parsed = parse({"--type=f16,f64", "--size=1x1x1", "--alpha", "-0.1", "--beta",
                                "+2E0", "--warmup=010", "--seed=18446744073709551615"});
  EXPECT_EQ(parsed.problems[0].alpha, -0.1F);
  EXPECT_EQ(parsed.problems[1].alpha, -0.1);
  EXPECT_EQ(parsed.problems[0].beta, 2);
  EXPECT_EQ(parsed.warmup, 10);
  EXPECT_EQ(parsed.seed, ~uint64_t{0});
}

TEST_F(command_line, help_needs_no_work) {
  EXPECT_EQ(bench({"--help"}), all_passed);
  EXPECT_TRUE(has(out, "--size MxNxK"));
  EXPECT_EQ(gpu.launched, "");
}

TEST_F(command_line, bad_input_gets_one_line_that_names_it) {
  for (const char* size : {"16", "16x16", "1x2x3x4", "0x1x1", "1x-1x1", "1x1x", "1.5x1x1", "axbxc",
                           "1073741825x1x1", "99999999999999999999x1x1", ""}) {
    expect_refusal({"--size", size}, "--size");
  }
  expect_refusal({"--type", "f17"}, "'f17': unknown type; choose from f16, bf16");
  expect_refusal({"--type", "i32"}, "unknown type");
  expect_refusal({"--type", ""}, "--type");
  expect_refusal({"--layout", "rc"}, "--layout 'rc'");
  for (const char* value : {"nan", "inf", "1e999", "1,5", "two", "+-1"}) {
    expect_refusal({"--alpha", value}, "finite");
    expect_refusal({"--beta", value}, "finite");
  }
  expect_refusal({"--alpha", "1e38"}, "overflow f32");
  expect_refusal({"--type", "f16,i8", "--alpha", "0.5"}, "i8 needs a whole number");
  expect_refusal({"--type", "u8", "--beta", "3e9"}, "fits in i32");
  expect_refusal({"--iterations", "0"}, "--iterations '0'");
  expect_refusal({"--warmup", "1000001"}, "0 to 1000000");
  expect_refusal({"--seed", "-1"}, "--seed '-1'");
  expect_refusal({"--csv", "--json"}, "expected a file name");
  expect_refusal({"--sise", "1x1x1"}, "--sise");
  expect_refusal({"--batch", "0"}, "--batch '0'");
  expect_refusal({"--size=4x5x6", "--lda=5"}, "4x5x6 rcr needs at least 6");
  expect_refusal({"--ldb", ""}, "--ldb");
  expect_refusal({"--type=i8", "--output-type=f16"}, "for i8, choose from i32");
  expect_refusal({"--precision=half"}, "expected full or three_xf32");
  expect_refusal({"--type=f32,xf32", "--precision=three_xf32"}, "needs --type f32");
  expect_refusal({"--suite=wide"}, "unknown family; choose from all, decode");
  expect_refusal({"--suite=thin", "--size=1x1x1"}, "excludes");
  expect_refusal({"--random=3"}, "requires --suite");
  expect_refusal({"--list", "--csv=r.csv"}, "excludes");
  expect_refusal({"--timing=fast"}, "--timing 'fast'");
  gpu.properties.model = true;
  expect_refusal({"--timing=graph"}, "no graphs");
}

TEST_F(command_line, memory_is_checked_for_every_size_before_any_work) {
  expect_refusal({"--size=8x8x8,16384x16384x16"},
                 "16384x16384x16 rcr needs 2049 MiB of device memory");
  expect_refusal({"--size=1073741824x1073741824x1073741824", "--type=f64"}, "device memory");
  expect_refusal({"--size=1048576x1048576x1048576", "--batch=16777216"}, "device memory");
  gpu.properties.free_bytes = ~size_t{0};
  expect_refusal({"--size=8x8x8,10000000x10000000x10000000"}, "host memory");
}

}  // namespace
}  // namespace wavemma::bench
