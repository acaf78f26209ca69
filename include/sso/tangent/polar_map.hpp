#pragma once

#include <concepts>
#include <type_traits>

#include <sso/core/policy.hpp>
#include <sso/tangent/iterate.hpp>

namespace sso {

/// An msign policy that stands for one of two others, by the shorter side of the matrix.
template <class Msign>
concept sized_msign = requires {
  { Msign::longest_small_side } -> std::convertible_to<index>;
  typename Msign::small;
  typename Msign::large;
};

/// Calls f with the std::type_identity of the policy that `Msign` means for this side.
template <class Msign, class F>
decltype(auto) with_msign_for(index side, const F& f) {
  if constexpr (sized_msign<Msign>) {
    if (side <= Msign::longest_small_side) return with_msign_for<typename Msign::small>(side, f);
    return with_msign_for<typename Msign::large>(side, f);
  } else {
    return f(std::type_identity<Msign>{});
  }
}

/// Replaces X, whose spectral norm is at most 1, by its polar factor. Settings are passed to a
/// policy that declares them.
template <class Msign, element P>
[[gnu::noinline]] void apply_msign(iterate<P>& X, const settings_of<Msign>& settings) {
  with_msign_for<Msign>(X.shape().rows, [&]<class Chosen>(std::type_identity<Chosen>) {
    if constexpr (std::same_as<settings_of<Msign>, nothing>) {
      Chosen::apply(X);
    } else {
      Chosen::apply(X, settings);
    }
  });
}

/// A normalization and an msign, joined: Z -> msign(Z / bound(Z)).
template <class Normalization, class Msign>
struct polar_map {
  using msign_policy = Msign;

  settings_of<Normalization> normalization{};
  settings_of<Msign> msign{};

  template <element P>
  double bound(iterate<P>& Z) const {
    if constexpr (std::same_as<settings_of<Normalization>, nothing>) {
      return Normalization::bound(Z);
    } else {
      return Normalization::bound(Z, normalization);
    }
  }

  template <element P>
  matrix_view<P> operator()(iterate<P>& Z) const {
    if (const double upper = bound(Z); upper > 0) {
      Z.divide_by(upper);
      apply_msign<Msign>(Z, msign);
    }
    return Z.result();
  }
};

}  // namespace sso
