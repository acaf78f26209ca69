#pragma once

#include <concepts>
#include <string>

#include <sso/core/policy.hpp>
#include <sso/kernels/product.hpp>
#include <sso/tangent/iterate.hpp>
#include <sso/tangent/polar_map.hpp>

namespace sso {

/// Line 6. `apply(X)`, or `apply(X, settings)`, advances an iterate of spectral norm at most 1 to
/// its polar factor. It keeps no state: a root policy may call it any number of times.
template <class P, class Precision>
concept msign_policy =
    policy_of<P, role::msign> && (adaptive_msign<P> || chooses_by_precision<P, Precision> || requires(iterate<Precision>& X) {
      P::apply(X);
      requires std::same_as<settings_of<P>, nothing>;
    } || requires(iterate<Precision>& X, const typename P::settings& settings) {
      P::apply(X, settings);
    });

/// `Easy` for matrices whose `difficulty` is at most `Limit`, and `Hard` for the rest.
template <int Limit, policy_of<role::msign> Easy, policy_of<role::msign> Hard>
struct adaptive {
  using role = sso::role::msign;
  using easy = Easy;
  using hard = Hard;
  static constexpr double hardest_easy = Limit;

  static std::string name() {
    return "adaptive<" + std::to_string(Limit) + ", " + detail::name_of<Easy>() + ", " +
           detail::name_of<Hard>() + '>';
  }
};

/// A step on a thinner matrix runs its msign in float, which there is faster than bfloat16, whose
/// rounding has too few elements to average out over.
inline constexpr index shortest_side_in_bfloat16 = 17;

/// The type in which msign stores its matrices, whatever the weights' type.
template <class P>
struct msign_precision {
  using role = sso::role::precision;
  using type = P;

  static std::string name() {
    return std::same_as<P, bfloat16> ? "bfloat16" : std::same_as<P, float> ? "float" : "double";
  }
};

}  // namespace sso
