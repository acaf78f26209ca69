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
  std::array<matrix_view<T>, Poles> S;
  std::array<bool, Poles> definite{};
  for (auto& room : S) room = memory.matrix<T>(n, n);
  kernels::for_each_inverse(Poles, n, [&](index j) {
    assign(S[j], 1.0 * I + f.poles[j].c * A);
    definite[j] = kernels::negate_inverse(S[j], 0.5);
  });
  for (const bool is_definite : definite) {
    if (!is_definite) return false;
  }
  const auto& Q = S[0];
  assign(Q, f.linear * I - f.poles[0].weight * S[0]);
  for (std::size_t j = 1; j < Poles; ++j) assign(Q, 1.0 * Q - f.poles[j].weight * S[j]);
  X.multiply_precisely_by(Q);
  return true;
}

}  // namespace sso
