#pragma once

#include <algorithm>
#include <cmath>

#include <sso/core/matrix_view.hpp>
#include <sso/core/workspace.hpp>
#include <sso/kernels/blas.hpp>
#include <sso/kernels/copy.hpp>
#include <sso/kernels/matvec.hpp>

namespace sso::kernels {
namespace detail {

inline constexpr index shortest_shared_inverse = 384;

}  // namespace detail

/// a <- -a^-1, for a positive definite, row-major matrix. Returns false, with `a` spoilt, if a
/// pivot is not above `smallest_pivot`.
///
/// The sweep operator, a block K at a time: with a_KK = L L^T, and P = L^-1 a_K* but for
/// P_K = -L^-1, it clears the block's rows and columns and subtracts P^T P. These are the
/// operations of LAPACK's potrf and potri, but nearly all in a few products, which is up to five
/// times as fast.
template <real T>
[[nodiscard]] bool negate_inverse(const matrix_view<T>& a, double smallest_pivot) {
  const index n = a.rows;
  const index block = std::min(n, n < 384 ? 16 : 32 * std::clamp<index>(n / 768, 1, 4));
  scratch memory;
  const auto panel = memory.matrix<T>(block, n + block);  // P, and then L^T.
  const auto weights = memory.vector<T>(block);
  for (index first = 0; first < n; first += block) {
    const index height = std::min(block, n - first);
    mirror_block(a, first, first, n - first, height);
    for (index i = 0; i < height; ++i) {
      T* const row = panel.row(i);
      T* const source = a.row(first + i);
      std::copy_n(source, n, row);
      for (index j = 0; j < height; ++j) row[n + j] = j < i ? 0 : a.row(first + j)[first + i];
      std::fill_n(source, first, T{0});
      std::fill_n(row + first, height, T{0});
      row[first + i] = -1;
      for (index j = 0; j < i; ++j) weights[j] = -panel.row(j)[n + i];
      add_rows<T>(row, weights.data(), panel.block(0, 0, i, n + height));
      if (!(row[n + i] > smallest_pivot)) return false;
      scale(row, 1 / std::sqrt(row[n + i]), n + height);
    }
    for (index i = first; i < n; ++i) std::fill_n(a.row(i) + first, height, T{0});
    const matrix_view<const T> P = panel.block(0, 0, height, n);
    // BLAS packs nothing for a small product, but one large call is what it shares among threads.
    if (n > 768 || (n >= detail::shortest_shared_inverse && thread_count() > 1)) {
      blas::lower_gram<T>(a, -1, P.transposed(), 1);
    } else {
      blas::lower_product<T>(a, -1, P.transposed(), P, 1, 32);
    }
  }
  mirror_lower(a);
  return true;
}

/// Whether f(0) to f(count - 1) all succeed, each of which inverts a matrix of this side. An inverse
/// shares out badly, so each gets a thread to itself unless more would stand idle.
inline bool for_each_inverse(index count, index side, sso::detail::callback<bool(index)> f) {
  constexpr index shortest_on_own_thread = 160;
  const bool one_each = side >= shortest_on_own_thread &&
                        (side < detail::shortest_shared_inverse || thread_count() <= count);
  const index threads = one_each ? count : 1;
  scratch memory;
  bool* const succeeded = memory.vector<bool>(count).data();
  on_threads(threads, [&](index thread) {
    for (index j = thread; j < count; j += threads) succeeded[j] = f(j);
  });
  return std::count(succeeded, succeeded + count, true) == count;
}

}  // namespace sso::kernels
