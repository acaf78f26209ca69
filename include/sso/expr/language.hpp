#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include <sso/core/error.hpp>
#include <sso/expr/nodes.hpp>
#include <sso/expr/readers.hpp>

// The functions that build a formula. They check shapes, so evaluation cannot fail halfway.
namespace sso {

/// A column: an expression, a one-dimensional xtensor or a contiguous range.
template <class V>
concept vector_operand = expression<std::remove_cvref_t<V>> || viewable<V>;

namespace expr {

[[gnu::noinline]] inline void require_equal(extents a, extents b, const char* operation) {
  if (a != b) detail::refuse("the shapes ", a, " and ", b, " do not fit ", operation);
}

[[gnu::noinline]] inline void require_chained(extents a, extents b) {
  if (a.cols != b.rows) detail::refuse("the shapes ", a, " and ", b, " do not fit ", "a product");
}

template <class Operation, expression L, expression R>
binary<Operation, held<L>, held<R>> combine(const L& left, const R& right, const char* operation) {
  require_equal(left.shape(), right.shape(), operation);
  return {{}, left, right};
}

[[gnu::noinline]] inline void require_column(extents shape) {
  if (shape.cols != 1) detail::refuse("a vector is one column, but this is ", shape);
}

[[gnu::noinline]] inline void require_square(extents shape) {
  if (shape.rows != shape.cols) detail::refuse("a symmetric matrix is square, but this is ", shape);
}

template <vector_operand V>
auto column(V&& vector) {
  if constexpr (expression<std::remove_cvref_t<V>>) {
    require_column(vector.shape());
    return held<std::remove_cvref_t<V>>(vector);
  } else {
    return expr::column(view(std::forward<V>(vector)));
  }
}

}  // namespace expr

template <expression E>
auto operator*(double factor, const E& a) {
  if constexpr (expr::is_scaled<E>) {
    return E{{}, factor * a.factor, a.operand};
  } else {
    return expr::scaled<expr::held<E>>{{}, factor, a};
  }
}
template <expression E>
auto operator*(const E& a, double factor) {
  return factor * a;
}
template <expression E>
auto operator/(const E& a, double divisor) {
  return (1 / divisor) * a;
}
template <expression E>
auto operator-(const E& a) {
  return -1.0 * a;
}
template <expression L, expression R>
auto operator+(const L& a, const R& b) {
  return expr::combine<expr::add>(a, b, "a sum");
}
template <expression L, expression R>
auto operator-(const L& a, const R& b) {
  return a + -b;
}
template <expression E>
auto operator+(const E& a, double shift) {
  return a + expr::constant{{}, shift, a.shape()};
}

template <expression L, expression R>
auto hadamard(const L& a, const R& b) {
  return expr::combine<expr::multiply>(a, b, "an element-wise product");
}
template <expression L, expression R>
auto quotient(const L& a, const R& b) {
  return expr::combine<expr::divide>(a, b, "an element-wise quotient");
}
template <expression E>
auto operator/(double numerator, const E& a) {
  return quotient(expr::constant{{}, numerator, a.shape()}, a);
}
template <expression E>
expr::unary<expr::take_square, expr::held<E>> square(const E& a) {
  return {{}, a};
}
template <expression E>
expr::unary<expr::take_root, expr::held<E>> sqrt(const E& a) {
  return {{}, a};
}
template <expression E>
expr::unary<expr::take_magnitude, expr::held<E>> abs(const E& a) {
  return {{}, a};
}

inline expr::identity identity(index side) { return {{}, side}; }

template <expression L, expression R>
expr::product<expr::held<L>, expr::held<R>> matmul(const L& a, const R& b) {
  expr::require_chained(a.shape(), b.shape());
  return {{}, a, b};
}

/// Transposes sink to the views where they can, so that products still see them.
template <std::derived_from<node> E>
auto transposed(const E& a) {
  if constexpr (expr::is_scaled<E>) {
    return a.factor * transposed(a.operand);
  } else {
    return expr::transpose<E>{{}, a};
  }
}
template <class L, class R>
auto transposed(const expr::product<L, R>& a) {
  return matmul(transposed(a.right), transposed(a.left));
}

/// u v^T
template <vector_operand U, vector_operand V>
auto outer(U&& u, V&& v) {
  auto left = expr::column(std::forward<U>(u));
  auto right = expr::column(std::forward<V>(v));
  return expr::rank_one<decltype(left), decltype(right)>{{}, std::move(left), std::move(right)};
}

/// X X^T
template <expression E>
expr::gram<expr::held<E>> gram(const E& X) {
  return {{}, X};
}

/// Promises that every term is symmetric, as polynomials in one Gram matrix and their products
/// are. A product then takes half the work.
template <expression E>
expr::known_symmetric<expr::held<E>> symmetric(const E& a) {
  expr::require_square(a.shape());
  return {{}, a};
}

template <expression E>
expr::row_sums<expr::held<E>> row_sums(const E& a) {
  return {{}, a};
}
template <expression E>
auto column_sums(const E& a) {
  return row_sums(transposed(a));
}
template <expression E>
auto row_norms(const E& a) {
  return sso::sqrt(row_sums(square(a)));
}
template <expression E>
auto column_norms(const E& a) {
  return row_norms(transposed(a));
}

/// diag(factors) a
template <expression E, vector_operand V>
auto scale_rows(const E& a, V&& factors) {
  auto column = expr::column(std::forward<V>(factors));
  return hadamard(a, expr::repeated<decltype(column)>{{}, std::move(column), a.shape().cols});
}

/// a diag(factors)
template <expression E, vector_operand V>
auto scale_columns(const E& a, V&& factors) {
  return transposed(scale_rows(transposed(a), std::forward<V>(factors)));
}

}  // namespace sso
