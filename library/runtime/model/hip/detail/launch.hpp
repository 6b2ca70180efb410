// What wavemma-cxx makes of `kernel<<<grid, block>>>(arguments)`:
//
//   launch(pick, call, launch_config(grid, block))(arguments)
//
// `pick(f)` is `f(kernel)`, which is well-formed only if `kernel` is one function; its parameters
// then convert arguments such as NULL and {1, 2}. `call(arguments...)` calls the kernel by name,
// which resolves overloads, deduces template arguments and fills in defaults.
#pragma once

#include <hip/hip_runtime_api.h>
#include <wavemma_model/grid.hpp>
#include <wavemma_model/lanes.hpp>

#include <type_traits>

namespace wavemma::detail::model {

struct launch_config {
  launch_config(dim3 grid, dim3 block, std::size_t shared_bytes = 0, hipStream_t on = nullptr,
                call_site site = call_site::here())
      : request{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, 0, site},
        stream(on) {}

  /// A copy that knows which of the kernel's arguments may point to the host's memory.
  template <class... Arguments>
  [[nodiscard]] launch_config with(const Arguments&... arguments) const {
    launch_config copy = *this;
    (copy.inspect(arguments), ...);
    return copy;
  }

  template <class T>
  void inspect([[maybe_unused]] const T& argument) {
    if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const void*>) {
      if (!device_memory::holds(argument)) watch(argument);
    } else if constexpr (std::is_class_v<T> && alignof(T) >= alignof(void*)) {
      inspect_words(std::addressof(argument), sizeof(T));
    }
  }

  [[gnu::noinline]] void inspect_words(const void* first, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += sizeof(void*)) {
      const void* word = nullptr;
      std::memcpy(static_cast<void*>(&word), static_cast<const char*>(first) + at, sizeof word);
      if (looks_like_host_pointer(word)) watch(word);
    }
  }

  void watch(const void* pointer) {
    for (const void*& each : request.host_arguments) {
      if (each != nullptr) continue;
      each = pointer;
      return;
    }
  }

  grid_request request;
  hipStream_t stream;
};

/// Gives the result of this launch alone.
inline hipError_t run_kernel(launch_config config, kernel_id kernel, kernel_call body) {
  if (workgroup::current != nullptr) {
    fail({config.request.site, "a kernel launched another", "Launch it from the host."});
  }
  if (const hipError_t error = check_stream(config.stream)) return error;
  config.request.stream = queue_of(config.stream);
  config.request.shared_limit = shared_limits::of(kernel);
  config.request.total_limit = shared_limits::total_of(kernel);
  const outcome result = run_grid(config.request, body);
  if (result == outcome::done) return hipSuccess;
  if (result == outcome::failed) {
    kernel_failed = true;
    return noted(hipErrorLaunchFailure);
  }
  const bool too_much_memory = config.request.shared_bytes > config.request.shared_limit;
  return noted(too_much_memory ? hipErrorInvalidValue : hipErrorInvalidConfiguration);
}

template <class... Parameters, std::size_t... Index>
hipError_t run_with(const launch_config& config, void (*kernel)(Parameters...),
                    [[maybe_unused]] void** arguments, std::index_sequence<Index...> /*all*/) {
  return run_kernel(config.with(*static_cast<const Parameters*>(arguments[Index])...), kernel,
                    [&] { kernel(*static_cast<const Parameters*>(arguments[Index])...); });
}

/// hipLaunchKernel, with each `cluster` neighbours along x as a cluster.
template <class... Parameters>
hipError_t launch_in_clusters(int cluster, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                              void** arguments, std::size_t shared_bytes, hipStream_t stream,
                              call_site site = call_site::here()) {
  launch_config config(grid, block, shared_bytes, stream, site);
  config.request.cluster = static_cast<unsigned>(cluster);
  return run_with(config, kernel, arguments, std::index_sequence_for<Parameters...>{});
}

template <class Call>
struct launch_by_name {
  Call call;
  launch_config config;

  template <class... Arguments>
  void operator()(const Arguments... arguments) const {
    run_kernel(config.with(arguments...), {}, [&] { call(arguments...); });
  }
};

/// `Named` says that the kernel was given by name, and not by a pointer.
template <class Call, bool Named, class... Parameters>
struct launch_of_function {
  Call call;
  launch_config config;
  void (*kernel)(Parameters...);

  /// A name such as `kernel<16>` is one function only until a call overrides a default template
  /// argument. So the name is called wherever that cannot lose a conversion.
  template <class... Arguments>
  static constexpr bool needs_name() {
    if constexpr (sizeof...(Arguments) != sizeof...(Parameters)) {
      return true;
    } else {
      constexpr bool may_convert =
          ((std::is_convertible_v<Arguments&, Parameters> ||
            std::is_convertible_v<Arguments, Parameters> ||
            (std::is_integral_v<Arguments> && std::is_pointer_v<Parameters>)) &&
           ...);
      constexpr bool plain_values =
          ((std::is_same_v<Arguments, Parameters> ||
            (std::is_scalar_v<Arguments> && std::is_convertible_v<Arguments, Parameters>)) &&
           ...);
      return Named && (plain_values || !may_convert);
    }
  }

  void operator()(Parameters... arguments) const {
    run_kernel(config.with(arguments...), kernel, [&] { kernel(arguments...); });
  }

  template <class... Arguments, std::enable_if_t<needs_name<Arguments...>(), int> = 0>
  void operator()(const Arguments... arguments) const {
    run_kernel(config.with(arguments...), kernel, [&] { call(arguments...); });
  }
};

template <bool Named, class Call, class... Parameters>
auto launch_function(Call call, const launch_config& config, void (*kernel)(Parameters...)) {
  return launch_of_function<Call, Named, Parameters...>{call, config, kernel};
}

struct identity {
  template <class Kernel>
  Kernel operator()(Kernel&& kernel) const {
    return std::forward<Kernel>(kernel);
  }
};

template <class Pick, class Call>
auto launch([[maybe_unused]] Pick pick, Call call, const launch_config& config) {
  if constexpr (std::is_invocable_v<Pick, identity>) {
    using picked = std::remove_reference_t<std::invoke_result_t<Pick, identity>>;
    return launch_function<std::is_function_v<picked>>(call, config, pick(identity{}));
  } else {
    return launch_by_name<Call>{call, config};
  }
}

}  // namespace wavemma::detail::model

/// The kernel must keep its type: the model cannot call through a `const void*`.
template <class... Parameters>
hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                           std::size_t shared_bytes = 0, hipStream_t stream = nullptr,
                           wavemma::detail::call_site site = wavemma::detail::call_site::here()) {
  return wavemma::detail::model::launch_in_clusters(0, kernel, grid, block, arguments, shared_bytes,
                                                    stream, site);
}
