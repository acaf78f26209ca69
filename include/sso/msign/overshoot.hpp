#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <sso/expr/expr.hpp>
#include <sso/kernels/krylov_products.hpp>
#include <sso/kernels/noise.hpp>

namespace sso::detail {

/// Whether the semidefinite A has an eigenvalue above `top`. It never errs if there is none, and
/// misses one that is 7% above about once in a thousand times; a higher one, far more rarely.
///
/// The Chebyshev polynomials T_k(2 A / top - I) lengthen no vector unless there is one.
template <real T>
[[gnu::noinline]] bool exceeds(const matrix_view<const T>& A, double top) {
  constexpr index probes = 2;
  constexpr double growth_a_degree = 0.52;  // acosh(2 * 1.07 - 1)
  const index n = A.rows;
  scratch memory;
  auto last = memory.matrix<T>(probes, n);
  auto before = memory.matrix<T>(probes, n);
  const auto image = memory.matrix<T>(probes, n);
  for (index k = 0; k < probes; ++k) {
    std::fill_n(before.row(k), n, T{0});
    std::fill_n(last.row(k), n, T{0});
    kernels::add_noise(last.row(k), n, 1, k);
  }
  const double start = sum(square(last));
  const double degree = std::log(64 * std::sqrt(n)) / growth_a_degree;
  for (int k = 0; k < degree; ++k) {
    kernels::symmetric_product<T>(image, last, A);
    const double twice = k == 0 ? 1 : 2;
    assign(before, 2 * twice / top * image - twice * last - before);
    std::swap(last, before);
  }
  const double end = sum(square(last));
  return !is_finite(end) || end > 2 * start;
}

}  // namespace sso::detail
