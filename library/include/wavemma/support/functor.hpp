// How a user's function object takes its first argument, so that work on a copy can be refused.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

template <class Functor, class... Parameters>
WAVEMMA_HOST_DEVICE auto find_call(int)
    -> decltype(static_cast<void (Functor::*)(Parameters...) const>(&Functor::operator()),
                constant<1>{});
template <class Functor, class... Parameters>
WAVEMMA_HOST_DEVICE constant<0> find_call(long);

/// For a call operator that is no template, whatever its other parameters.
template <class Class, class First, class... Rest>
WAVEMMA_HOST_DEVICE type_is<First> first_parameter(void (Class::*)(First, Rest...) const);
template <class Functor,
          class First = typename decltype(detail::first_parameter(&Functor::operator()))::type>
WAVEMMA_HOST_DEVICE constant<is_same<First, plain<First>>> find_copy(int);
template <class Functor>
WAVEMMA_HOST_DEVICE constant<0> find_copy(long);

template <class Result, class Class, class First, class... Rest>
WAVEMMA_HOST_DEVICE type_is<plain<First>> plain_parameter(Result (Class::*)(First, Rest...) const);
template <class Functor>
WAVEMMA_HOST_DEVICE auto find_parameter(int)
    -> decltype(detail::plain_parameter(&Functor::operator()));
template <class Functor>
WAVEMMA_HOST_DEVICE type_is<void> find_parameter(long);

/// The type of a call operator's first parameter, or void if that is a template.
template <class Functor>
using parameter_of = typename decltype(find_parameter<Functor>(0))::type;

/// Whether a `Functor` that returns nothing works on a copy of its first argument, a T.
template <class Functor, class T, class... Rest>
inline constexpr bool takes_copy = decltype(find_call<Functor, T, Rest...>(0))::value != 0 ||
                                   decltype(find_copy<Functor>(0))::value != 0;

}  // namespace wavemma::detail
