#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <sso/core/matrix_view.hpp>
#include <sso/core/workspace.hpp>
#include <sso/kernels/krylov_products.hpp>
#include <sso/kernels/noise.hpp>

namespace sso::kernels {

/// Whether the semidefinite, row-major a has an eigenvalue above `top`. It is right if there is
/// none. It misses one that is 7% above about once in 200 times, and a higher one far more rarely.
///
/// The Chebyshev polynomials T_k(2 a / top - I) lengthen no vector unless there is one.
template <real T>
[[gnu::noinline]] bool has_eigenvalue_above(const matrix_view<const T>& a, double top) {
  constexpr double growth_a_degree = 0.52;  // acosh(2 * 1.07 - 1)
  const index n = a.rows;
  scratch memory;
  T* before = memory.vector<T>(3 * n).data();
  std::fill_n(before, 2 * n, T{0});
  T* last = before + n;
  T* const image = last + n;
  add_noise(last, n, 1, 0);
  const double start = dot(last, last, n);
  const double degree = std::log(400 * std::sqrt(n)) / growth_a_degree;
  for (int k = 0; k < degree; ++k) {
    symmetric_product<T>({image, 1, n}, {last, 1, n}, a);
    const T twice = k == 0 ? 1 : 2;
    scale<T>(before, -1, n);
    add_scaled<T>(before, -twice, last, n);
    add_scaled<T>(before, 2 * twice / static_cast<T>(top), image, n);
    std::swap(last, before);
  }
  const double end = dot(last, last, n);
  return !is_finite(end) || end > 2 * start;
}

}  // namespace sso::kernels
