#pragma once

#include <concepts>
#include <string>

#include <sso/core/policy.hpp>
#include <sso/expr/expr.hpp>

namespace sso {

struct top_value {
  double sigma = 0;
  bool converged = true;
};

/// Line 3. `find(W, u, v, step)` overwrites the columns u and v, which hold the last step's
/// vectors, with unit vectors, and returns u^T W v. W is row- or column-major and not zero, and its
/// largest element is between 1e-4 and 1e4.
template <class P, class T>
concept triplet_policy =
    policy_of<P, role::triplet> &&
    requires(matrix_view<const T> W, matrix_view<T> vector, const context<P, T>& step) {
      { P::find(W, vector, vector, step) } -> std::same_as<top_value>;
    };

/// Theta = 0 and sigma = 0, at no cost: for optimizers that keep no spectral sphere.
struct no_triplet {
  using role = sso::role::triplet;

  static top_value find(auto /*W*/, auto /*u*/, auto /*v*/, const auto& /*step*/) { return {}; }

  static std::string name() { return "no_triplet"; }
};

/// Runs a triplet policy on a W of any scale and strides.
template <class Triplet, real T>
top_value find_triplet(matrix_view<const T> W, matrix_view<T> u, matrix_view<T> v,
                       const context<Triplet, T>& step) {
  const double largest = std::same_as<Triplet, no_triplet> ? 0 : max_abs(W);
  if (largest == 0) {
    for (const auto vector : {u, v}) std::fill_n(vector.data, vector.rows, T{0});
    return {};
  }
  if (largest >= 1e-4 && largest <= 1e4 && (W.is_row_major() || W.is_column_major())) {
    return Triplet::find(W, u, v, step);
  }
  const double factor = expr::leveller<T>(largest);
  const auto level = evaluated<T>(factor * W, step.scratch);
  const double boost = 1 / max_abs(level);  // Not 1 only for a W of subnormal numbers.
  if (boost > 2) assign(level, boost * level);
  auto found = Triplet::find(level.as_const(), u, v, step);
  found.sigma = found.sigma / factor / (boost > 2 ? boost : 1);
  return found;
}

}  // namespace sso
