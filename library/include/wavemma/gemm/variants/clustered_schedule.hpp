// A schedule in which each workgroup has one job, which is quick to find.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Neighbouring workgroups share a tile. Where the code has clusters, up to `Members` first meet in
/// one, and a job's `shares` count only the clusters.
template <class Shape, int Members>
class clustered_schedule {
 public:
  explicit clustered_schedule(const dense_settings& s)
      : splits_(s.splits),
        members_(lesser(s.splits, Members)),
        down_(ceil_div(s.m, Shape::m)),
        workgroups_(down_.value() * ceil_div(s.n, Shape::n) * s.splits),
        steps_(ceil_div(s.k, Shape::k) / s.splits),
        longer_(ceil_div(s.k, Shape::k) % s.splits) {}

  [[nodiscard]] int workgroups() const { return workgroups_; }
  [[nodiscard]] WAVEMMA_DEVICE const divisor& members() const { return members_; }

  [[nodiscard]] WAVEMMA_DEVICE job own_job() const {
    job only;
    const int own = static_cast<int>(workgroup_index());
    const int tile = splits_.divide(own);
    const int across = down_.divide(tile);
    const int split = own - (tile * splits_.value());
    only.row = (tile - (across * down_.value())) * Shape::m;
    only.col = across * Shape::n;
    only.first_step = (split * steps_) + lesser(split, longer_);
    only.steps = steps_ + (split < longer_ ? 1 : 0);
    constexpr int together = has_tma ? Members : 1;
    only.share = split / together;
    only.shares = ceil_div(splits_.value(), together);
    only.slot = tile * only.shares;
    return only;
  }

 private:
  divisor splits_;
  divisor members_;
  divisor down_;
  int workgroups_;
  int steps_;
  int longer_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
