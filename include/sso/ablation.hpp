// Families of optimizers, made at compile time from lists of policies.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include <sso/sso.hpp>

namespace sso {

/// Alternatives for one place in a product. `defaults<A, B>` is one choice of several policies.
template <policy... Choices>
struct one_of {};

template <class... Optimizers>
struct variants {
  static constexpr std::size_t size = sizeof...(Optimizers);

  /// Calls `f.template operator()<Optimizer>()` for each, in order.
  template <class F>
  static constexpr void for_each([[maybe_unused]] F&& f) {
    (f.template operator()<Optimizers>(), ...);
  }
};

template <class... First, class... Second>
constexpr variants<First..., Second...> operator+(variants<First...>, variants<Second...>) {
  return {};
}

namespace detail {

template <class T, class... Chosen>
struct partial_variant {
  static constexpr auto times() { return variants<optimizer<T, Chosen...>>{}; }

  template <class... Choices, class... Rest>
  static constexpr auto times(one_of<Choices...>, Rest... rest) {
    return (variants<>{} + ... + partial_variant<T, Chosen..., Choices>::times(rest...));
  }

  template <policy Fixed, class... Rest>
  static constexpr auto times(Fixed, Rest... rest) {
    return times(one_of<Fixed>{}, rest...);
  }
};

}  // namespace detail

/// Every optimizer that takes one policy from each list; the last list varies fastest. A policy in
/// place of a list is taken by all. Join products with `+`.
template <real T, class... Lists>
inline constexpr auto product = detail::partial_variant<T>::times(Lists{}...);

/// The policies in which `Optimizer` differs from `Base`, or "default" if there are none.
template <class Optimizer, class Base = optimizer<typename Optimizer::value_type>>
std::string variant_name() {
  const auto own = Optimizer::describe();
  const auto base = Base::describe();
  std::string text;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i].name != base[i].name) text += (text.empty() ? "" : " ") + own[i].name;
  }
  return text.empty() ? "default" : text;
}

}  // namespace sso
