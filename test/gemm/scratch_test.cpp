// Where the GEMM's scratch memory comes from.
#include <algorithm>
#include <cmath>
#include <thread>

#include "gemm/kinds.hpp"

namespace test {
namespace {

constexpr int deep = 4200;

/// Device memory that shows how much of it was written.
class workspace {
 public:
  void lend(gemm_call& call, size_t size = capacity) const {
    call.options.workspace = memory_.data();
    call.options.workspace_bytes = size;
  }

  [[nodiscard]] bool is_untouched_from(size_t first) const {
    const std::vector<char> now = memory_.read();
    return std::equal(now.data() + first, now.data() + capacity, start_.data());
  }

 private:
  static constexpr size_t capacity = size_t{8} << 20;
  std::vector<char> start_ = std::vector<char>(capacity, 0x55);
  device_vector<char> memory_{start_};
};

class stream {
 public:
  stream() { EXPECT_EQ(hipStreamCreateWithFlags(&handle_, hipStreamNonBlocking), hipSuccess); }
  stream(const stream&) = delete;
  stream(stream&&) = delete;
  stream& operator=(const stream&) = delete;
  stream& operator=(stream&&) = delete;
  ~stream() { EXPECT_EQ(hipStreamDestroy(handle_), hipSuccess); }

  [[nodiscard]] hipStream_t get() const { return handle_; }

 private:
  hipStream_t handle_ = nullptr;
};

/// A split product with numbers of its own, on a stream of its own.
struct split_trial {
  explicit split_trial(uint32_t seed)
      : work(usual, {9, 12, 700, true, 1, 1, 1, 1, small_numbers(seed)}) {
    work.call().options.splits = 3;
    work.call().options.stream = queue.get();
    finish_kernel();
  }

  stream queue;
  trial work;
};

TEST(gemm_scratch, a_skinny_product_is_split_unasked) {
  if (compute_units() < 4) GTEST_SKIP() << "few CUs are idle";
  const workspace lent;
  trial t(usual, {9, 16, 2 * deep});
  lent.lend(t.call());
  t.expect_right();
  EXPECT_FALSE(lent.is_untouched_from(0));
}

TEST(gemm_scratch, splits_give_the_same_bits_with_any_workspace) {
  // Sums of these round, so that the order of adding shows.
  const auto fractions = [](uint32_t seed) -> stack::values {
    return [whole = small_numbers(seed)](int batch, int row, int col) {
      return round_to(format::f16, std::exp(whole(batch, row, col)));
    };
  };
  problem p{9, 12, deep};
  p.a = fractions(1);
  p.b = fractions(2);
  for (const int splits : {0, 5}) {
    trial t(usual, p);
    t.call().options.splits = splits;
    t.run();
    const matrix first = t.result();

    const workspace lent;
    for (int use = 0; use < 2; ++use) {  // The second finds what the first has left.
      trial again(usual, p);
      again.call().options.splits = splits;
      lent.lend(again.call());
      again.run();
      expect_near(again.result(), first);
    }
  }
}

TEST(gemm_scratch, a_workspace_is_used_if_it_is_as_large_as_the_call_says) {
  trial t(usual, {20, 30, 400, true});
  size_t needed = 0;
  t.call().options.splits = 2;
  t.call().options.workspace_needed = &needed;
  t.expect_nothing_done(hipSuccess);
  ASSERT_GT(needed, 0U);
  t.call().options.workspace_needed = nullptr;

  const workspace lent;
  lent.lend(t.call(), needed / 2);
  t.expect_right();
  EXPECT_TRUE(lent.is_untouched_from(0));
  lent.lend(t.call(), needed);
  t.expect_right();
  EXPECT_FALSE(lent.is_untouched_from(0));
  EXPECT_TRUE(lent.is_untouched_from(needed));
}

TEST(gemm_scratch, threads_and_streams_do_not_share_what_is_in_use) {
  split_trial first(4);
  split_trial second(5);
  const auto queue_some = [](split_trial& own) {
    for (int i = 0; i < 4; ++i) EXPECT_EQ(usual.launch(own.work.call()), hipSuccess);
  };
  std::thread other(queue_some, std::ref(second));
  queue_some(first);
  other.join();
  finish_kernel();
  first.work.expect_done();
  second.work.expect_done();
}

TEST(gemm_scratch, can_be_released_between_calls) {
  split_trial t(6);
  t.work.run();
  EXPECT_EQ(wavemma::release_scratch_memory(), hipSuccess);
  t.work.call().alpha = 3;
  t.work.expect_right();
}

#if defined(__CUDACC__)  // The models and the emulator have no graphs.
TEST(gemm_scratch, a_graph_keeps_its_own) {
  split_trial captured(7);
  split_trial plain(8);
  hipGraph_t graph = nullptr;
  hipGraphExec_t ready = nullptr;
  EXPECT_EQ(wavemma::release_scratch_memory(), hipSuccess);
  ASSERT_EQ(hipStreamBeginCapture(captured.queue.get(), hipStreamCaptureModeGlobal), hipSuccess);
  EXPECT_EQ(usual.launch(captured.work.call()), hipSuccess);
  ASSERT_EQ(hipStreamEndCapture(captured.queue.get(), &graph), hipSuccess);
  ASSERT_EQ(hipGraphInstantiateWithFlags(&ready, graph, 0), hipSuccess);
  ASSERT_EQ(hipGraphDestroy(graph), hipSuccess);
  EXPECT_EQ(wavemma::release_scratch_memory(), hipSuccess);
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(hipGraphLaunch(ready, captured.queue.get()), hipSuccess);
    EXPECT_EQ(usual.launch(plain.work.call()), hipSuccess);
  }
  finish_kernel();
  captured.work.expect_done();
  plain.work.expect_done();
  EXPECT_EQ(hipGraphExecDestroy(ready), hipSuccess);
}
#endif

}  // namespace
}  // namespace test
