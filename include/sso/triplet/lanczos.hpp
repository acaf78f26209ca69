#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include <sso/kernels/krylov_basis.hpp>
#include <sso/kernels/krylov_products.hpp>
#include <sso/kernels/noise.hpp>
#include <sso/kernels/tridiagonal.hpp>
#include <sso/triplet/concept.hpp>
#include <sso/triplet/vectors.hpp>

namespace sso {
namespace detail {

struct lanczos_plan {
  index most_steps;
  index fewest_steps;
  double tolerance;
};

/// A small residual proves that the value is a singular value, not that it is the largest: at 2e-4,
/// one training step in 400 stops on the second. A hidden value 1e-3 above it shows in the
/// residual, and gains a factor exp(2 sqrt(2e-3)) a step, so early stops need a smaller residual
/// than late ones.
inline double hides_nothing(index steps) {
  return 2e-8 * std::exp(0.09 * static_cast<double>(steps));
}

template <real T>
top_value lanczos(oriented<T> W, const lanczos_plan& plan, std::uint64_t seed) {
  const auto [m, n] = W.matrix.shape();
  // A Gram matrix costs about as much as a pass over W for every 16 of its rows, and makes each
  // later pass as small as itself.
  const auto [shorter, longer] = std::pair(std::min(m, n), std::max(m, n));
  const bool on_gram = shorter * longer < 450 * (2 * longer - shorter);
  W = W.flipped_if(on_gram ? m < n : !W.matrix.is_row_major());
  const index dimension = W.matrix.cols;

  scratch memory;
  const auto A = on_gram ? evaluated<T>(gram(transposed(W.matrix)), memory) : matrix_view<T>{};
  const index steps = std::min(plan.most_steps, dimension);
  kernels::krylov_basis<T> basis(memory, steps + 1, dimension);
  const auto diagonal = memory.vector<double>(steps);
  const auto off = memory.vector<double>(steps);
  const auto ritz = memory.vector<double>(steps);
  const auto pivots = memory.vector<double>(steps);

  // A pure warm start can stay on a singular value that another has overtaken.
  kernels::add_noise(W.right.data, dimension, 1, seed);
  std::copy_n(W.right.data, dimension, basis.rows(0, 1).data);
  basis.extend(0);
  index k = 0;
  double residual = 0;
  bool converged = false;
  while (!converged && k < steps) {
    if (on_gram) {
      kernels::symmetric_product<T>(basis.rows(k + 1, 1), basis.rows(k, 1), A);
    } else {
      kernels::normal_product(W.matrix, basis.rows(k, 1).data, basis.rows(k + 1, 1).data);
    }
    off[k] = basis.extend(2);
    diagonal[k] = basis.component(k);
    ++k;
    if (off[k - 1] == 0 || k == steps || (k >= plan.fewest_steps && k % 4 == 0)) {
      const double top = kernels::top_eigenpair(diagonal, off, ritz.first(k), pivots);
      residual = off[k - 1] * ritz[k - 1] / top;
      converged = residual <= std::min(plan.tolerance, hides_nothing(k));
    }
  }

  const auto weights = memory.vector<T>(k);
  std::copy_n(ritz.begin(), k, weights.begin());
  std::fill_n(W.right.data, dimension, T{0});
  kernels::add_rows<T>(W.right.data, weights.data(), basis.rows(0, k));
  // The error is the residual over the gap to the next value, where that gap defines the vectors.
  return {W.complete(), converged, std::min(100 * residual, 2e-5)};
}

}  // namespace detail

/// Lanczos on W^T W, with full reorthogonalisation (Golub and Van Loan, chapter 10). Training on
/// the sphere drives the top singular values together, which stalls power iteration but not this.
template <int MostSteps = 200, int FewestSteps = 24>
struct lanczos {
  using role = sso::role::triplet;
  static constexpr int most_steps = detail::iterations<MostSteps>();

  struct settings {
    double tolerance = 2e-4;  ///< On the residual, relative to sigma^2.

    void visit(auto&& f) { f("tolerance", tolerance); }
    void validate() const {
      require_setting("triplet.tolerance", tolerance, tolerance >= 0, "at least 0");
    }
  };

  template <real T>
  static top_value find(matrix_view<const T> W, matrix_view<T> u, matrix_view<T> v,
                        const auto& step) {
    return detail::lanczos<T>({W, u, v}, {most_steps, FewestSteps, step.settings.tolerance},
                              step.step);
  }

  static std::string name() {
    return "lanczos<" + std::to_string(MostSteps) + ", " + std::to_string(FewestSteps) + '>';
  }
};

}  // namespace sso
