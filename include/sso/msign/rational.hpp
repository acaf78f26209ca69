#pragma once

#include <array>
#include <cstddef>
#include <span>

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
  /// factor f(x)
  [[nodiscard]] constexpr rational scaled(double factor) const {
    rational result{factor * linear, poles};
    for (pole& term : result.poles) term.weight *= factor;
    return result;
  }
};

namespace detail {

template <element P>
[[gnu::noinline]] bool apply_poles(iterate<P>& X, double linear, std::span<const pole> poles) {
  using T = arithmetic_t<P>;
  const index n = X.shape().rows;
  const auto I = identity(n);
  const auto A = X.precise_gram();
  scratch memory;
  const auto inverses = memory.matrix<T>(std::ssize(poles) * n, n);
  const auto S = [&](index j) { return inverses.block(j * n, 0, n, n); };
  const bool definite = kernels::for_each_inverse(std::ssize(poles), n, [&](index j) {
    assign(S(j), 1.0 * I + poles[j].c * A);
    return kernels::negate_inverse(S(j), 0.5);
  });
  if (!definite) return false;
  const auto Q = S(0);
  assign(Q, linear * I - poles[0].weight * Q);
  for (index j = 1; j < std::ssize(poles); ++j) assign(Q, 1.0 * Q - poles[j].weight * S(j));
  X.multiply_precisely_by(Q);
  return true;
}

}  // namespace detail

/// X <- (linear I + sum of weight (I + c A)^-1) X, with A = X X^T. Returns false, with X as it
/// was, if the rounding of c A has swamped the I.
template <element P, std::size_t Poles>
[[nodiscard]] bool apply_rational(iterate<P>& X, const rational<Poles>& f) {
  return detail::apply_poles(X, f.linear, f.poles);
}

}  // namespace sso
