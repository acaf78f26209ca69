#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <sso/expr/expr.hpp>
#include <sso/kernels/krylov_products.hpp>
#include <sso/kernels/noise.hpp>

namespace sso::detail {

/// Whether the semidefinite A has an eigenvalue above `top`. It never errs if there is none, and
/// misses one that is 7% above about once in 200 times; a higher one, far more rarely.
///
/// The Chebyshev polynomials T_k(2 A / top - I) lengthen no vector unless there is one.
template <real T>
[[gnu::noinline]] bool exceeds(const matrix_view<const T>& A, double top) {
  constexpr double growth_a_degree = 0.52;  // acosh(2 * 1.07 - 1)
  const index n = A.rows;
  scratch memory;
  auto last = memory.matrix<T>(1, n);
  auto before = memory.matrix<T>(1, n);
  const auto image = memory.matrix<T>(1, n);
  std::fill_n(before.data, n, T{0});
  std::fill_n(last.data, n, T{0});
  kernels::add_noise(last.data, n, 1, 0);
  const double start = kernels::dot(last.data, last.data, n);
  const double degree = std::log(400 * std::sqrt(n)) / growth_a_degree;
  for (int k = 0; k < degree; ++k) {
    kernels::symmetric_product<T>(image, last, A);
    const double twice = k == 0 ? 1 : 2;
    assign(before, 2 * twice / top * image - twice * last - before);
    std::swap(last, before);
  }
  const double end = kernels::dot(last.data, last.data, n);
  return !is_finite(end) || end > 2 * start;
}

}  // namespace sso::detail
