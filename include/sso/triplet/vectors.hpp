#pragma once

#include <cmath>
#include <cstdint>

#include <sso/expr/expr.hpp>
#include <sso/kernels/matvec.hpp>

// What the iterative triplet policies share.
namespace sso::detail {

/// x <- x / |x|. Returns |x|.
template <real T>
[[gnu::noinline]] double normalize(matrix_view<T> x) {
  const double length = std::sqrt(kernels::dot(x.data, x.data, x.rows));
  if (length > 0) assign(x, x.as_const() / length);
  return length;
}

/// Adds noise of about this length. A pure warm start can stay on a singular value that another has
/// overtaken. The noise depends on the seed alone, never on the order in which matrices are
/// stepped.
template <real T>
void perturb(matrix_view<T> x, double length, std::uint64_t seed) {
  const auto size = static_cast<T>(length * std::sqrt(3 / static_cast<double>(x.rows)) * 0x1p-63);
  std::uint64_t counter = (seed + 1) << 32U;
  for (index i = 0; i < x.rows; ++i) {
    std::uint64_t bits = ++counter * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93;
    bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93;
    x(i, 0) += size * static_cast<T>(static_cast<std::int64_t>(bits));
  }
}

/// W or its transpose, with the singular vectors to match.
template <real T>
struct oriented {
  matrix_view<const T> matrix;
  matrix_view<T> left;
  matrix_view<T> right;

  [[nodiscard]] oriented flipped_if(bool flip) const {
    return flip ? oriented{matrix.transposed(), right, left} : *this;
  }

  /// Completes the triplet from its right vector. Returns sigma.
  [[nodiscard]] double complete() const {
    normalize(right);
    assign(left, matmul(matrix, right));
    return normalize(left);
  }
};

}  // namespace sso::detail
