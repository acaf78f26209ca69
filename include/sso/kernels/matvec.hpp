#pragma once

#include <algorithm>
#include <array>

#include <sso/core/matrix_view.hpp>
#include <sso/core/workspace.hpp>
#include <sso/kernels/parallel.hpp>
#include <sso/kernels/simd.hpp>

// The matrix-vector products of Krylov methods. They are bound by memory, so what BLAS does in two
// calls these do in one pass. All matrices are row-major.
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
void dot_rows(matrix_view<const T> a, const T* x, T* y) {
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
template <index Count, class Pack, index Width, real T>
index add_row_strips(matrix_view<T> y, matrix_view<const T> weights, matrix_view<const T> a,
                     index j) {
  for (; j + Width * lanes<Pack> <= a.cols; j += Width * lanes<Pack>) {
    std::array<Pack, Count * Width> sums;
#pragma GCC unroll 16
    for (index s = 0; s < Count * Width; ++s) {
      sums[s] = load<Pack>(y.row(s % Count) + j + s / Count * lanes<Pack>);
    }
    for (index i = 0; i < a.rows; ++i) {
#pragma GCC unroll 16
      for (index s = 0; s < Count * Width; ++s) {
        sums[s] = multiply_add(Pack(weights.row(s % Count)[i]),
                               load<Pack>(a.row(i) + j + s / Count * lanes<Pack>), sums[s]);
      }
    }
#pragma GCC unroll 16
    for (index s = 0; s < Count * Width; ++s) {
      put(y.row(s % Count) + j + s / Count * lanes<Pack>, sums[s]);
    }
  }
  return j;
}

}  // namespace detail

/// y += weights a on the calling thread, where y and the weights have Count rows.
template <index Count, real T>
[[gnu::noinline]] void add_rows(matrix_view<T> y, matrix_view<const T> weights,
                                matrix_view<const T> a) {
  index j = detail::add_row_strips<Count, batch<T>, 8 / Count>(y, weights, a, 0);
  j = detail::add_row_strips<Count, batch<T>, 1>(y, weights, a, j);
  j = detail::add_row_strips<Count, T, 4>(y, weights, a, j);
  detail::add_row_strips<Count, T, 1>(y, weights, a, j);
}

/// y += a^T weights on the calling thread.
template <real T>
void add_rows(T* y, const T* weights, matrix_view<const T> a) {
  add_rows<1, T>({y, 1, a.cols}, {weights, 1, a.rows}, a);
}

/// Elements that pay for one more thread in a matrix-vector product.
inline constexpr index matvec_grain = 65536;

/// y = x a, where x and y have Count rows. Each thread reads the same columns at every call.
template <index Count, real T>
void multiply_rows(matrix_view<T> y, matrix_view<const T> x, matrix_view<const T> a) {
  constexpr index height = 32;  // As many streams as the prefetcher follows.
  const index threads = threads_for(a.size(), matvec_grain);
  on_threads(threads, [&](index thread) {
    const auto [begin, end] = share(a.cols, thread, threads, 16);
    if (begin == end) return;
    const auto part = y.block(0, begin, Count, end - begin);
    for (index k = 0; k < Count; ++k) std::fill_n(part.row(k), part.cols, T{0});
    for (index i = 0; i < a.rows; i += height) {
      const index rows = std::min(height, a.rows - i);
      add_rows<Count>(part, x.block(0, i, Count, rows), a.block(i, begin, rows, part.cols));
    }
  });
}

/// y = a^T (a x), reading each block of rows from memory once.
template <real T>
void normal_product(matrix_view<const T> a, const T* x, T* y) {
  constexpr index height = 16;
  const index threads = threads_for(a.size(), matvec_grain);
  scratch memory;
  const auto partial = memory.matrix<T>(threads - 1, a.cols);
  on_threads(threads, [&](index thread) {
    T* const sum = thread == 0 ? y : partial.row(thread - 1);
    std::fill_n(sum, a.cols, T{0});
    const auto [begin, end] = share(a.rows, thread, threads, height);
    for (index i = begin; i < end; i += height) {
      const auto rows = a.block(i, 0, std::min(height, end - i), a.cols);
      std::array<T, height> dots;
      dot_rows(rows, x, dots.data());
      add_rows(sum, dots.data(), rows);
    }
  });
  if (threads == 1) return;
  std::array<T, max_threads> ones;
  std::fill_n(ones.begin(), threads, T{1});
  add_rows(y, ones.data(), partial.as_const());
}

}  // namespace sso::kernels
