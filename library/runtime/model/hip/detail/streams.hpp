// Streams and events. Work is done as it is submitted, so a stream matters only to the checks.
#pragma once

#include <hip/detail/errors.hpp>
#include <wavemma_model/queues.hpp>

#include <chrono>
#include <mutex>
#include <optional>
#include <set>

struct ihipStream_t {
  wavemma::detail::model::queue queue;
};
struct ihipEvent_t {
  bool timed = true;
  std::optional<std::chrono::steady_clock::time_point> recorded;
  wavemma::detail::model::queues::progress done{};
};
using hipStream_t = ihipStream_t*;
using hipEvent_t = ihipEvent_t*;
using hipHostFn_t = void (*)(void*);

enum hipStreamCaptureStatus : int {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated
};

inline constexpr unsigned hipStreamDefault = 0;
inline constexpr unsigned hipStreamNonBlocking = 1;
inline constexpr unsigned hipEventDefault = 0;
inline constexpr unsigned hipEventBlockingSync = 1;
inline constexpr unsigned hipEventDisableTiming = 2;

namespace wavemma::detail::model {

/// The live streams or events, so that a stale handle is an error and not a crash.
template <class T>
class handles {
 public:
  static hipError_t create(T** out, const T& state) {
    if (out == nullptr) return noted(hipErrorInvalidValue);
    *out = new T(state);
    const std::lock_guard lock(mutex_);
    live().insert(*out);
    return hipSuccess;
  }

  static hipError_t destroy(T* handle) {
    const std::lock_guard lock(mutex_);
    if (live().erase(handle) == 0) return noted(hipErrorInvalidHandle);
    delete handle;
    return hipSuccess;
  }

  static hipError_t check(T* handle) {
    const std::lock_guard lock(mutex_);
    return require(live().count(handle) != 0, hipErrorInvalidHandle);
  }

 private:
  static auto& live() {
    // Never destroyed, since static objects may own handles.
    static auto* const all = new std::set<const void*>;
    return *all;
  }

  static inline std::mutex mutex_;
};

using streams = handles<ihipStream_t>;
using events = handles<ihipEvent_t>;

inline ihipStream_t per_thread_stream{{1, true}};

inline queue queue_of(hipStream_t stream) { return stream != nullptr ? stream->queue : queue{}; }
inline void wait_for(hipStream_t stream) {
  queues::host_waits_for(queues::enqueue(queue_of(stream)));
}

inline hipError_t check_stream(hipStream_t stream) {
  return stream == nullptr || stream == &per_thread_stream ? hipSuccess : streams::check(stream);
}

}  // namespace wavemma::detail::model

inline constexpr ihipStream_t* hipStreamPerThread = &wavemma::detail::model::per_thread_stream;

inline hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  namespace model = wavemma::detail::model;
  return model::streams::create(stream,
                                {model::queues::create((flags & hipStreamNonBlocking) == 0)});
}
inline hipError_t hipStreamCreate(hipStream_t* stream) {
  return hipStreamCreateWithFlags(stream, 0);
}
inline hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags,
                                              int /*priority*/) {
  return hipStreamCreateWithFlags(stream, flags);
}
inline hipError_t hipStreamDestroy(hipStream_t stream) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::streams::check(stream)) return error;
  model::wait_for(stream);
  return model::streams::destroy(stream);
}
inline hipError_t hipStreamSynchronize(hipStream_t stream) {
  if (const hipError_t error = wavemma::detail::model::check_stream(stream)) return error;
  wavemma::detail::model::wait_for(stream);
  return wavemma::detail::model::synchronize();
}
inline hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }
inline hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  if (const hipError_t error = wavemma::detail::model::check_stream(stream)) return error;
  return wavemma::detail::model::answer(status, hipStreamCaptureStatusNone);
}
inline hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/ = 0) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::check_stream(stream)) return error;
  if (const hipError_t error = model::events::check(event)) return error;
  model::queues::enqueue(model::queue_of(stream), event->done);
  return hipSuccess;
}
inline hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  if (const hipError_t error = wavemma::detail::model::check_stream(stream)) return error;
  wavemma::detail::model::wait_for(stream);
  if (function != nullptr) function(data);
  return wavemma::detail::model::require(function != nullptr);
}

inline hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return wavemma::detail::model::events::create(event,
                                                {(flags & hipEventDisableTiming) == 0, {}, {}});
}
inline hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }
inline hipError_t hipEventDestroy(hipEvent_t event) {
  return wavemma::detail::model::events::destroy(event);
}
inline hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream = nullptr) {
  namespace model = wavemma::detail::model;
  if (const hipError_t error = model::check_stream(stream)) return error;
  if (const hipError_t error = model::events::check(event)) return error;
  event->done = model::queues::enqueue(model::queue_of(stream));
  event->recorded = std::chrono::steady_clock::now();
  return hipSuccess;
}
inline hipError_t hipEventSynchronize(hipEvent_t event) {
  if (const hipError_t error = wavemma::detail::model::events::check(event)) return error;
  wavemma::detail::model::queues::host_waits_for(event->done);
  return wavemma::detail::model::synchronize();
}
inline hipError_t hipEventQuery(hipEvent_t event) { return hipEventSynchronize(event); }

inline hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  namespace model = wavemma::detail::model;
  for (hipEvent_t event : {start, stop}) {
    if (const hipError_t error = model::events::check(event)) return error;
    if (!event->timed || !event->recorded) return model::noted(hipErrorInvalidHandle);
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the loop has checked both.
  const std::chrono::duration<float, std::milli> elapsed = *stop->recorded - *start->recorded;
  return model::answer(milliseconds, elapsed.count());
}
