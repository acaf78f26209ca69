#pragma once

#include <concepts>
#include <type_traits>

#include <sso/core/matrix_view.hpp>
#include <sso/core/view.hpp>

// What a formula is made of. Nodes hold their operands by value and compute nothing.
namespace sso {

/// The base of every node but a view.
struct node {};

namespace expr {

template <class E>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<matrix_view<T>> = true;
template <class T>
inline constexpr bool is_view<owning_view<T>> = true;

}  // namespace expr

template <class E>
concept expression = expr::is_view<E> || std::derived_from<E, node>;

namespace expr {

template <class E>
struct read_only : std::type_identity<E> {};
template <class T>
struct read_only<matrix_view<T>> : std::type_identity<matrix_view<const T>> {};

/// An operand as a node holds it. Formulas that differ only in const are then compiled once.
template <class E>
using held = typename read_only<E>::type;

template <class... E>
using arithmetic_of = arithmetic_t<typename E::value_type...>;

template <expression E>
struct scaled : node {
  using value_type = arithmetic_of<E>;
  double factor;
  E operand;
  [[nodiscard]] extents shape() const { return operand.shape(); }
};

template <class Operation, expression E>
struct unary : node {
  using value_type = arithmetic_of<E>;
  E operand;
  [[nodiscard]] extents shape() const { return operand.shape(); }
};

template <class Operation, expression L, expression R>
struct binary : node {
  using value_type = arithmetic_of<L, R>;
  L left;
  R right;
  [[nodiscard]] extents shape() const { return left.shape(); }
};

struct constant : node {
  using value_type = float;
  double value;
  extents size;
  [[nodiscard]] extents shape() const { return size; }
};

struct identity : node {
  using value_type = float;
  index side;
  [[nodiscard]] extents shape() const { return {side, side}; }
};

template <expression E>
struct transpose : node {
  using value_type = typename E::value_type;
  E operand;
  [[nodiscard]] extents shape() const { return {operand.shape().cols, operand.shape().rows}; }
};

/// One column, repeated.
template <expression V>
struct repeated : node {
  using value_type = typename V::value_type;
  V column;
  index cols;
  [[nodiscard]] extents shape() const { return {column.shape().rows, cols}; }
};

template <expression U, expression V>
struct rank_one : node {
  using value_type = arithmetic_of<U, V>;
  U left;
  V right;
  [[nodiscard]] extents shape() const { return {left.shape().rows, right.shape().rows}; }
};

template <expression E>
struct row_sums : node {
  using value_type = arithmetic_of<E>;
  E operand;
  [[nodiscard]] extents shape() const { return {operand.shape().rows, 1}; }
};

template <expression L, expression R>
struct product : node {
  using value_type = arithmetic_of<L, R>;
  L left;
  R right;
  [[nodiscard]] extents shape() const { return {left.shape().rows, right.shape().cols}; }
};

template <expression E>
struct gram : node {
  using value_type = arithmetic_of<E>;
  E operand;
  [[nodiscard]] extents shape() const { return {operand.shape().rows, operand.shape().rows}; }
};

template <expression E>
struct known_symmetric : node {
  using value_type = typename E::value_type;
  E operand;
  [[nodiscard]] extents shape() const { return operand.shape(); }
};

/// A node that brings its own evaluator, which must allow the target among its operands.
template <class E>
concept self_evaluating =
    requires(const E& e, matrix_view<typename E::value_type> target) { e.write_to(target); };

template <class E>
inline constexpr bool is_product = false;
template <class L, class R>
inline constexpr bool is_product<product<L, R>> = true;
template <class E>
inline constexpr bool is_product<gram<E>> = true;

template <class E>
inline constexpr bool is_scaled = false;
template <class E>
inline constexpr bool is_scaled<scaled<E>> = true;

template <class E>
inline constexpr bool is_known_symmetric = false;
template <class E>
inline constexpr bool is_known_symmetric<known_symmetric<E>> = true;

template <class E>
inline constexpr bool is_row_sums = false;
template <class E>
inline constexpr bool is_row_sums<row_sums<E>> = true;

}  // namespace expr
}  // namespace sso
