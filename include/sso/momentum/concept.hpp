#pragma once

#include <sso/core/policy.hpp>
#include <sso/expr/expr.hpp>

namespace sso {

/// Line 1. `direction(M, G, step)` updates M and returns what to step along, as an expression.
template <class P, class T>
concept momentum_policy =
    policy_of<P, role::momentum> &&
    requires(matrix_view<T> M, matrix_view<const T> G, const context<P, T>& step) {
      { P::direction(M, G, step) } -> expression;
    };

template <int Percent = 90>
struct momentum_settings {
  double beta = Percent / 100.0;

  void visit(auto&& f) { f("beta", beta); }
  void validate() const {
    require_setting("momentum.beta", beta, beta >= 0 && beta < 1, "in [0, 1)");
  }
};

}  // namespace sso
