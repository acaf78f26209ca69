#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include <sso/core/matrix_view.hpp>
#include <sso/core/workspace.hpp>
#include <sso/kernels/blas.hpp>
#include <sso/kernels/copy.hpp>
#include <sso/kernels/matvec.hpp>
#include <sso/kernels/parallel.hpp>

namespace sso::kernels {

/// weight / (1 + c x)
struct pole {
  double weight;
  double c;
};

namespace detail {

/// An inverse shares out badly. Below this side it runs on one thread.
inline constexpr index shortest_shared_inverse = 384;
inline constexpr index inverse_strip = 32;

/// A row of a lower triangle is held as far as the last row of its strip is.
inline index held_length(index row, index side) {
  return std::min(side, (row / inverse_strip + 1) * inverse_strip);
}

/// s <- -s^-1, on the lower triangle. Returns false if a pivot is not above 1 / 2.
///
/// The sweep operator, a block K at a time: with s_KK = L L^T, and P = L^-1 s_K* but for
/// P_K = -L^-1, it clears the block's rows and columns and subtracts P^T P. These are the
/// operations of LAPACK's potrf and potri, but nearly all in a few products, which is faster.
template <real T>
bool sweep(const matrix_view<T>& s) {
  const index n = s.rows;
  const index block = std::min(n, n < 384 ? 16 : 32 * std::clamp<index>(n / 768, 1, 4));
  scratch memory;
  const auto panel = memory.matrix<T>(block, n + block);  // P, and then L^T.
  T* const weights = memory.vector<T>(block).data();
  for (index first = 0; first < n; first += block) {
    const index height = std::min(block, n - first);
    const index end = first + height;
    const auto P = panel.block(0, 0, height, n);
    copy_transposed<T>(P.block(0, end, height, n - end), s.block(end, first, n - end, height));
    for (index i = 0; i < height; ++i) {
      T* const row = panel.row(i);
      std::copy_n(s.row(first + i), first, row);
      std::fill_n(s.row(first + i), first, T{0});
      for (index j = 0; j < height; ++j) {
        row[first + j] = j == i ? -1 : 0;
        row[n + j] = j < i ? 0 : s.row(first + j)[first + i];
      }
      for (index j = 0; j < i; ++j) weights[j] = -panel.row(j)[n + i];
      add_rows<T>(row, weights, panel.block(0, 0, i, n + height));
      if (!(row[n + i] > 0.5)) return false;
      scale(row, 1 / std::sqrt(row[n + i]), n + height);
    }
    for (index i = first; i < n; ++i) std::fill_n(s.row(i) + first, height, T{0});
    // BLAS packs nothing for a small product, but one large call is what it shares among threads.
    if (n > 768 || (n >= shortest_shared_inverse && thread_count() > 1)) {
      blas::lower_gram<T>(s, -1, P.transposed(), 1);
    } else {
      blas::lower_product<T>(s, -1, P.transposed(), P, 1, inverse_strip);
    }
  }
  return true;
}

/// s = shift I + factor a, on the lower triangle. The two may be one.
template <real T>
[[gnu::noinline]] void set_lower(const matrix_view<T>& s, double shift, double factor,
                                 const matrix_view<const T>& a) {
  for (index i = 0; i < s.rows; ++i) {
    const index length = held_length(i, s.cols);
    if (s.data != a.data) std::copy_n(a.row(i), length, s.row(i));
    scale(s.row(i), static_cast<T>(factor), length);
    s.row(i)[i] += static_cast<T>(shift);
  }
}

}  // namespace detail

/// q = shift I + the sum over the poles of weight (I + c scale a)^-1, for a semidefinite a. Both
/// are row-major. Returns false if rounding has made a so indefinite that it swamps the I.
template <real T>
[[nodiscard]] bool sum_of_inverses(const matrix_view<T>& q, double shift,
                                   std::span<const pole> poles, double scale,
                                   const matrix_view<const T>& a) {
  constexpr index shortest_on_own_thread = 160;
  const index n = a.rows;
  const index count = std::ssize(poles);
  const bool one_each = n >= shortest_on_own_thread &&
                        (n < detail::shortest_shared_inverse || thread_count() <= count);
  const index threads = one_each ? count : 1;
  scratch memory;
  const auto others = memory.matrix<T>((count - 1) * n, n);
  bool* const definite = memory.vector<bool>(count).data();
  on_threads(threads, [&](index thread) {
    for (index j = thread; j < count; j += threads) {
      const auto s = j == 0 ? q : others.block((j - 1) * n, 0, n, n);
      detail::set_lower(s, 1, poles[j].c * scale, a);
      definite[j] = detail::sweep(s);
    }
  });
  detail::set_lower<T>(q, shift, -poles[0].weight, q);
  for (index j = 1; j < count; ++j) {
    definite[0] &= definite[j];
    for (index i = 0; i < n; ++i) {
      add_scaled(q.row(i), static_cast<T>(-poles[j].weight), others.row((j - 1) * n + i),
                 detail::held_length(i, n));
    }
  }
  mirror_lower(q);
  return definite[0];
}

}  // namespace sso::kernels
