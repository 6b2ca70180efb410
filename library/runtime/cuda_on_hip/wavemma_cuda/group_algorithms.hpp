// What a group's threads do together: wait, copy, reduce and scan.
#pragma once

#include <wavemma_cuda/groups.hpp>

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

namespace cooperative_groups {

template <class Group>
WAVEMMA_DEVICE void sync(const Group& group, WAVEMMA_SITE) {
  if constexpr (std::is_same_v<Group, grid_group>) {
    group.sync();
  } else {
    group.sync(site);
  }
}
template <class Group>
WAVEMMA_DEVICE auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
WAVEMMA_DEVICE auto group_size(const Group& group) {
  return group.size();
}

template <class Group, class Size>
WAVEMMA_DEVICE void memcpy_async(const Group& group, void* to, const void* from, Size bytes,
                                 WAVEMMA_SITE) {
  wavemma::detail::copies::start<true>(group, to, from, bytes, site);
  __pipeline_commit();
}
/// Copies as many elements as both sides have.
template <class Group, class T>
WAVEMMA_DEVICE void memcpy_async(const Group& group, T* to, size_t room, const T* from,
                                 size_t count, WAVEMMA_SITE) {
  const cuda::aligned_size_t<alignof(T)> bytes(wavemma::detail::lesser(room, count) * sizeof(T));
  cooperative_groups::memcpy_async(group, to, from, bytes, site);
}

/// Waits for all but the group's last `Left` copies.
template <unsigned Left, class Group>
WAVEMMA_DEVICE void wait_prior(const Group& group, WAVEMMA_SITE) {
  __pipeline_wait_prior(Left);
  group.sync(site);
}
template <class Group>
WAVEMMA_DEVICE void wait(const Group& group, WAVEMMA_SITE) {
  cooperative_groups::wait_prior<0>(group, site);
}

#define WAVEMMA_OPERATION(name, result)                            \
  template <class T>                                               \
  struct name {                                                    \
    WAVEMMA_DEVICE T operator()(T a, T b) const { return result; } \
  };
WAVEMMA_OPERATION(plus, a + b)
WAVEMMA_OPERATION(less, b < a ? b : a)
WAVEMMA_OPERATION(greater, a < b ? b : a)
WAVEMMA_OPERATION(bit_and, (a & b))
WAVEMMA_OPERATION(bit_or, a | b)
WAVEMMA_OPERATION(bit_xor, a ^ b)
#undef WAVEMMA_OPERATION

template <class Group, class T, class Combine = plus<T>>
WAVEMMA_DEVICE T inclusive_scan(const Group& group, T value, Combine combine = {}, WAVEMMA_SITE) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T before = group.shfl_up(value, step, site);
    if (group.thread_rank() >= step) value = combine(before, value);
  }
  return value;
}
template <class Group, class T, class Combine = plus<T>>
WAVEMMA_DEVICE T exclusive_scan(const Group& group, T value, Combine combine = {}, WAVEMMA_SITE) {
  value = group.shfl_up(cooperative_groups::inclusive_scan(group, value, combine, site), 1, site);
  return group.thread_rank() == 0 ? T{} : value;
}

template <class Group, class T, class Combine>
WAVEMMA_DEVICE auto reduce(const Group& group, T value, Combine combine, WAVEMMA_SITE) {
  decltype(combine(value, value)) total = value;
  if constexpr (std::is_same_v<Group, coalesced_group>) {
    total = cooperative_groups::inclusive_scan(group, total, combine, site);
    return group.shfl(total, group.size() - 1, site);
  } else {
    for (unsigned step = Group::size() / 2; step > 0; step /= 2) {
      total = combine(total, group.shfl_xor(total, step, site));
    }
    return total;
  }
}

template <class Group, class Function, class... Arguments>
WAVEMMA_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0)
    std::forward<Function>(function)(std::forward<Arguments>(arguments)...);
}

}  // namespace cooperative_groups

#undef WAVEMMA_SITE
