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

template <expression E, class Kernel>
double reduce(const E& e, const Kernel& kernel) {
  using C = arithmetic_of<E>;
  const auto [rows, cols] = e.shape();
  const bool flip = leaning(e) > 0;
  lowering<C> operands;
  return kernel(flip ? extents{cols, rows} : extents{rows, cols},
                operands.template reader<C>(e, flip));
}

/// The factor that brings a largest magnitude to 1, or as near as the type C allows.
template <real C>
double leveller(double largest) {
  return 1 / std::max<double>(largest, std::numeric_limits<C>::min());
}

}  // namespace expr

template <expression E>
double sum(const E& a) {
  return expr::reduce(a, [](extents shape, const auto& reader) {
    return kernels::sum<expr::arithmetic_of<E>>(shape, reader);
  });
}

/// The largest magnitude: NaN or infinite if any element is, even under -ffast-math.
template <expression E>
double max_abs(const E& a) {
  return expr::reduce(a, [](extents shape, const auto& reader) {
    return kernels::max_abs<expr::arithmetic_of<E>>(shape, reader);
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
