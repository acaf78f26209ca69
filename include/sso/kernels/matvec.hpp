#pragma once

#include <array>

#include <sso/core/matrix_view.hpp>
#include <sso/kernels/simd.hpp>

// Products of vectors and a few rows, too small for a call of BLAS to pay. All matrices are
// row-major.
namespace sso::kernels {

template <real T>
T dot(const T* x, const T* y, index size) {
  batch<T> bulk(T{0});
  index j = 0;
  for (; j + lanes<batch<T>> <= size; j += lanes<batch<T>>) {
    bulk = multiply_add(load<batch<T>>(x + j), load<batch<T>>(y + j), bulk);
  }
  T total = j > 0 ? sum_of_lanes(bulk) : T{0};
  for (; j < size; ++j) total += x[j] * y[j];
  return total;
}

/// x <- factor x
template <real T>
[[gnu::noinline]] void scale(T* x, T factor, index size) {
  index j = 0;
  for (; j + lanes<batch<T>> <= size; j += lanes<batch<T>>)
    put(x + j, load<batch<T>>(x + j) * factor);
  for (; j < size; ++j) x[j] *= factor;
}

/// y = a x on the calling thread.
template <real T>
[[gnu::noinline]] void dot_rows(const matrix_view<const T>& a, const T* x, T* y) {
  constexpr index side = lanes<batch<T>>;
  const index bulk = a.cols / side * side;
  index i = 0;
  for (; bulk > 0 && i + side <= a.rows; i += side) {
    batch_square<T> sums;
    sums.fill(batch<T>(T{0}));
    for (index j = 0; j < bulk; j += side) {
      const auto factor = load<batch<T>>(x + j);
#pragma GCC unroll 16
      for (index k = 0; k < side; ++k) {
        sums[k] = multiply_add(load<batch<T>>(a.row(i + k) + j), factor, sums[k]);
      }
    }
    put(y + i, sum_of_each_row<T>(sums));
    for (index k = i; bulk < a.cols && k < i + side; ++k) {
      y[k] += dot(a.row(k) + bulk, x + bulk, a.cols - bulk);
    }
  }
  for (; i < a.rows; ++i) y[i] = dot(a.row(i), x, a.cols);
}

namespace detail {

/// `add_rows` on as many strips of Width packs as fit from column j on. Returns the next column.
template <class Pack, index Width, real T>
index add_row_strips(T* y, const T* weights, const matrix_view<const T>& a, index j) {
  for (; j + Width * lanes<Pack> <= a.cols; j += Width * lanes<Pack>) {
    std::array<Pack, Width> sums;
#pragma GCC unroll 8
    for (index s = 0; s < Width; ++s) sums[s] = load<Pack>(y + j + s * lanes<Pack>);
    for (index i = 0; i < a.rows; ++i) {
#pragma GCC unroll 8
      for (index s = 0; s < Width; ++s) {
        sums[s] =
            multiply_add(Pack(weights[i]), load<Pack>(a.row(i) + j + s * lanes<Pack>), sums[s]);
      }
    }
#pragma GCC unroll 8
    for (index s = 0; s < Width; ++s) put(y + j + s * lanes<Pack>, sums[s]);
  }
  return j;
}

}  // namespace detail

/// y += a^T weights on the calling thread.
template <real T>
[[gnu::noinline]] void add_rows(T* y, const T* weights, const matrix_view<const T>& a) {
  index j = detail::add_row_strips<batch<T>, 8>(y, weights, a, 0);
  j = detail::add_row_strips<batch<T>, 1>(y, weights, a, j);
  j = detail::add_row_strips<T, 4>(y, weights, a, j);
  detail::add_row_strips<T, 1>(y, weights, a, j);
}

/// y += factor x
template <real T>
void add_scaled(T* y, T factor, const T* x, index size) {
  add_rows<T>(y, &factor, {x, 1, size});
}

}  // namespace sso::kernels
