#pragma once

#include <concepts>
#include <string>

#include <sso/core/policy.hpp>
#include <sso/expr/expr.hpp>

namespace sso {

/// `apply(Phi, h, Theta, step)` gives the final direction. `krylov` accepts an |h| up to `reach`.
template <class P, class T, class Phi, class Theta>
concept projection_policy =
    policy_of<P, role::projection> &&
    requires(const Phi& phi, double h, const Theta& theta, const context<P, T>& step) {
      { P::reach } -> std::convertible_to<double>;
      { P::apply(phi, h, theta, step) } -> expression;
    };

/// Phi - h Theta, which is tangent to rounding. It adds about |h| / 2 to the norm of Phi.
struct final_projection {
  using role = sso::role::projection;
  static constexpr double reach = 0.015;

  static auto apply(const auto& phi, double h, const auto& theta, const auto& /*step*/) {
    return phi - h * theta;
  }

  static std::string name() { return "final_projection"; }
};

/// Phi as msign gave it, as in Xie et al., arXiv 2601.08393.
struct no_projection {
  using role = sso::role::projection;
  static constexpr double reach = 0;

  static auto apply(const auto& phi, double /*h*/, const auto& /*theta*/, const auto& /*step*/) {
    return phi;
  }

  static std::string name() { return "no_projection"; }
};

}  // namespace sso
