#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <sso/expr/assign.hpp>
#include <sso/expr/language.hpp>
#include <sso/expr/lowering.hpp>
#include <sso/kernels/elementwise.hpp>

// Formulas whose value is a number. Each is one pass, along the operands' own memory order.
namespace sso {
namespace expr {

/// Has `read` reduce a formula of this shape by its rows or, flipped, by its columns.
[[gnu::noinline]] inline double read_by_rows(
    extents shape, int lean, detail::callback<double(extents, lowering&, bool)> read) {
  const bool flip = lean > 0;
  lowering operands;
  return read(flip ? extents{shape.cols, shape.rows} : shape, operands, flip);
}

/// The factor that brings a largest magnitude to 1, or as near as the type C allows.
template <real C>
double leveller(double largest) {
  return 1 / std::max<double>(largest, std::numeric_limits<C>::min());
}

}  // namespace expr

template <expression E>
double sum(const E& a) {
  using C = expr::arithmetic_of<E>;
  return expr::read_by_rows(a.shape(), expr::leaning(a),
                            [&](extents shape, expr::lowering& operands, bool flip) {
                              return kernels::sum<C>(shape, operands.reader<C>(a, flip));
                            });
}

/// The largest magnitude: NaN or infinite if any element is, even under -ffast-math.
template <expression E>
double max_abs(const E& a) {
  using C = expr::arithmetic_of<E>;
  return expr::read_by_rows(a.shape(), expr::leaning(a),
                            [&](extents shape, expr::lowering& operands, bool flip) {
                              return kernels::max_abs<C>(shape, operands.reader<C>(a, flip));
                            });
}

/// The sum of the diagonal of a view, scaled or not.
template <class T>
double trace(const matrix_view<T>& a) {
  double total = 0;
  for (index i = 0; i < std::min(a.rows, a.cols); ++i) total += a(i, i);
  return total;
}
template <class E>
double trace(const expr::scaled<E>& a) {
  return a.factor * trace(a.operand);
}

/// tr(a^T b)
template <expression L, expression R>
double inner(const L& a, const R& b) {
  return sum(expr::combine<expr::multiply>(a, b, "an inner product"));
}

/// The Frobenius norm. It takes two more passes where the squares overflow or underflow.
template <expression E>
double norm(const E& a) {
  using C = expr::arithmetic_of<E>;
  const double squares = sum(square(a));
  constexpr double smallest_exact = std::numeric_limits<C>::min() / (epsilon<C> * epsilon<C>);
  if (is_finite(squares) && squares > smallest_exact) return std::sqrt(squares);
  const double largest = max_abs(a);
  if (!is_finite(largest)) return largest;
  const double factor = expr::leveller<C>(largest);
  return std::sqrt(sum(square(factor * a))) / factor;
}

}  // namespace sso
