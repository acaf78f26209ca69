#pragma once

#include <array>
#include <cstddef>

#include <sso/kernels/inverse.hpp>
#include <sso/tangent/iterate.hpp>

namespace sso {

/// weight / (1 + c x^2)
struct pole {
  double weight;
  double c;
};

/// f(x) = x (linear + the sum of the poles), applied to every singular value.
template <std::size_t Poles>
struct rational {
  double linear;
  std::array<pole, Poles> poles;

  [[nodiscard]] constexpr double operator()(double x) const {
    double factor = linear;
    for (const auto& [weight, c] : poles) factor += weight / (1 + c * x * x);
    return x * factor;
  }
};

/// X <- (linear I + sum of weight (I + c A)^-1) X, with A = X X^T. Returns false, with X as it
/// was, if the rounding of c A has swamped the I.
template <element P, std::size_t Poles>
[[nodiscard]] bool apply_rational(iterate<P>& X, const rational<Poles>& f) {
  using T = arithmetic_t<P>;
  const index n = X.shape().rows;
  const auto I = identity(n);
  const auto A = X.precise_gram();
  scratch memory;
  const auto inverses = memory.matrix<T>(Poles * n, n);
  const auto S = [&](index j) { return inverses.block(j * n, 0, n, n); };
  const bool definite = kernels::for_each_inverse(Poles, n, [&](index j) {
    assign(S(j), 1.0 * I + f.poles[j].c * A);
    return kernels::negate_inverse(S(j), 0.5);
  });
  if (!definite) return false;
  const auto Q = S(0);
  assign(Q, f.linear * I - f.poles[0].weight * Q);
  for (std::size_t j = 1; j < Poles; ++j) assign(Q, 1.0 * Q - f.poles[j].weight * S(j));
  X.multiply_precisely_by(Q);
  return true;
}

}  // namespace sso
