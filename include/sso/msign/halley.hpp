#pragma once

#include <cmath>

#include <sso/kernels/inverse.hpp>
#include <sso/tangent/iterate.hpp>

namespace sso {

/// f(x) = x (a + b x^2) / (1 + c x^2), with b = (a - 1)^2 / 4 and c = a + b - 1: the dynamically
/// weighted Halley step of Nakatsukasa, Bai and Gygi, 2010. It maps [0, 1] onto itself.
struct halley {
  double a;
  double b = (a - 1) * (a - 1) / 4;
  double c = a + b - 1;

  [[nodiscard]] constexpr double operator()(double x) const {
    return x * (a + b * x * x) / (1 + c * x * x);
  }
  /// f(x) = kept x + added x / (1 + c x^2)
  [[nodiscard]] constexpr double kept() const { return b / c; }
  [[nodiscard]] constexpr double added() const { return a - b / c; }
};

/// How far rounding to bfloat16 may move the result of `apply_halley`, in the Frobenius norm.
inline constexpr double halley_rounding = 0.2;

/// X <- (kept I + added (I + c X X^T)^-1) X. Returns false, with X as it was, if rounding has
/// swamped the I.
template <element P>
[[nodiscard, gnu::noinline]] bool apply_halley(iterate<P>& X, const halley& f) {
  const index n = X.shape().rows;
  const auto I = identity(n);
  const auto A = X.precise_gram();
  scratch memory;
  const auto S = evaluated<arithmetic_t<P>>(1.0 * I + f.c * A, memory);
  if (!kernels::negate_inverse(S, 0.5)) return false;
  if constexpr (!real<P>) {
    // The product all but cancels on X's largest directions. So the multiple of I is kept out of
    // what is rounded, and what rounding loses is measured: it is too much where it is systematic.
    const double mean = trace(S) / static_cast<double>(n);
    const auto rest = S - mean * I;
    const auto rounded = evaluated<P>(rest, memory);
    const auto lost = evaluated<P>(rest - rounded, memory);
    if (inner(gram(lost), A) <= std::pow(halley_rounding / f.added(), 2)) {
      X.template multiply_by<P>(rounded, mean - f.kept() / f.added(), -f.added());
      return true;
    }
  }
  assign(S, f.kept() * I - f.added() * S);
  X.template multiply_by<arithmetic_t<P>>(S);
  return true;
}

}  // namespace sso
