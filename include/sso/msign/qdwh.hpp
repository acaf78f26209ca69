#pragma once

#include <algorithm>
#include <cmath>
#include <ratio>
#include <string>

#include <sso/kernels/lapack.hpp>
#include <sso/msign/concept.hpp>
#include <sso/msign/polar_express.hpp>

namespace sso {

/// The dynamically weighted Halley iteration (Nakatsukasa, Bai and Gygi, 2010):
///     X <- (b / c) X + (a - b / c) (I + c X X^T)^-1 X,
/// for singular values above `Lower` times the bound. It stops once they are all 1 to rounding.
template <int MostSteps = 6, fraction Lower = std::ratio<1, 100000>>
struct qdwh {
  using role = sso::role::msign;
  static constexpr int most_steps = detail::iterations<MostSteps>();

  template <real P>
  static void apply(iterate<P>& X) {
    double l = static_cast<double>(Lower::num) / Lower::den;
    for (int step = 0; step < most_steps && 1 - l > 4 * epsilon<P>; ++step) {
      const double d = std::cbrt(4 * (1 - l * l) / (l * l * l * l));
      const double a =
          std::sqrt(1 + d) + std::sqrt(2 - d + 2 * (2 - l * l) / (l * l * std::sqrt(1 + d)));
      const double b = (a - 1) * (a - 1) / 4;
      const double c = a + b - 1;
      l = std::min(1.0, l * (a + b * l * l) / (1 + c * l * l));
      advance(X, b / c, a - b / c, c);
    }
  }

  static std::string name() {
    return "qdwh<" + std::to_string(MostSteps) + ", " + std::to_string(Lower::num) + '/' +
           std::to_string(Lower::den) + '>';
  }

 private:
  template <real P>
  static void advance(iterate<P>& X, double kept, double added, double c) {
    const auto [n, m] = X.shape();
    scratch memory;
    if (c <= 100) {
      const auto inverse = evaluated<P>(identity(n) + c * X.gram(), memory);
      kernels::invert_positive_definite(inverse);
      X.advance(kept * X.matrix() + added * matmul(inverse, X.matrix()));
      return;
    }
    // I + c X X^T is too ill-conditioned to form. With [sqrt(c) X, I] = L [Q1, Q2], the product
    // is Q2^T Q1 / sqrt(c).
    const auto Q = memory.matrix<P>(n, m + n);
    const auto Q1 = Q.block(0, 0, n, m);
    const auto Q2 = Q.block(0, m, n, n);
    assign(Q1, std::sqrt(c) * X.matrix());
    assign(Q2, identity(n));
    kernels::orthonormalize_rows(Q);
    X.advance(kept * X.matrix() + added / std::sqrt(c) * matmul(transposed(Q2), Q1));
  }
};

}  // namespace sso
