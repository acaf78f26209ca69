// The exact step's figures, from float64 factorisations that share no code with any policy.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <tuple>

#include <sso/sso.hpp>
#include <xtensor-blas/xlinalg.hpp>

namespace lab {

using matrix = xt::xtensor<float, 2>;
using exact_matrix = xt::xtensor<double, 2>;
using exact_vector = xt::xtensor<double, 1>;

inline exact_vector singular_values(const exact_matrix& a) {
  return std::get<1>(xt::linalg::svd(a, false, false));
}

// For a matrix whose entries can be squared.
inline double spectral_norm(const exact_matrix& a) {
  auto small = exact_matrix::from_shape({std::ranges::min(a.shape()), std::ranges::min(a.shape())});
  const auto all = sso::view(a);
  sso::assign(small, sso::gram(all.rows <= all.cols ? all : sso::transposed(all)));
  return std::sqrt(std::max(0.0, xt::linalg::eigvalsh(small).back()));
}

// Golden-section search for the least value of a convex function.
inline double minimum(const auto& f, double low, double high, double width) {
  constexpr double ratio = std::numbers::phi - 1;
  double inner = low + (ratio * (high - low));
  double least = f(inner);
  while (std::abs(high - low) > width) {
    const double trial = low + (ratio * (inner - low));
    if (const double value = f(trial); value < least) {
      std::tie(high, inner, least) = std::tuple(inner, trial, value);
    } else {
      std::tie(low, high) = std::tuple(high, trial);
    }
  }
  return least;
}

struct optimum {
  double sigma;
  double descent;  // The greatest <M, Phi> of a tangent Phi with spectral norm 1.
};

// By duality, the descent is the least nuclear norm of M + lambda Theta. M has Frobenius norm 1.
inline optimum solve_exactly(const exact_matrix& W, const exact_matrix& M) {
  const auto [left, values, right] = xt::linalg::svd(W, false);
  const exact_vector u = xt::col(left, 0);
  const exact_vector v = xt::row(right, 0);
  const exact_matrix theta = xt::linalg::outer(u, v);
  const auto nuclear_norm = [&](double lambda) {
    return xt::sum(singular_values(M + (lambda * theta)))();
  };
  return {values(0), minimum(nuclear_norm, -3.5, 3.5, 2e-5)};
}

}  // namespace lab
