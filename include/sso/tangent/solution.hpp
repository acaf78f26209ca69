#pragma once

#include <sso/core/report.hpp>
#include <sso/expr/expr.hpp>

namespace sso {

/// What a root policy hands back: Phi = weight (matrix - normal Theta) + turn left right^T, and
/// h = <Theta, Phi>. Only bfloat16 has a turn, which is kept apart since it would round away.
template <element P>
struct solution {
  matrix_view<const P> matrix;
  double weight = 1;
  double normal = 0;
  double turn = 0;
  matrix_view<const arithmetic_t<P>> left = {};
  matrix_view<const arithmetic_t<P>> right = {};
  double h = 0;
  double lambda = 0;
  double residual = 0;
  sso::status status = sso::status::converged;

  template <expression Theta>
  [[nodiscard]] auto phi(const Theta& theta) const {
    if constexpr (real<P>) {
      return weight * (matrix - normal * theta);
    } else {
      return weight * (matrix - normal * theta) + turn * outer(left, right);
    }
  }
};

}  // namespace sso
