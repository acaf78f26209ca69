#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <sso/core/overlap.hpp>
#include <sso/core/workspace.hpp>
#include <sso/expr/nodes.hpp>
#include <sso/expr/readers.hpp>
#include <sso/kernels/counters.hpp>

namespace sso::expr {

template <element T, expression E>
void evaluate(const matrix_view<T>& target, const E& formula);

template <class E, class T>
concept stores = is_view<E> && std::same_as<typename E::value_type, T>;

template <element T>
[[gnu::noinline]] int leaning_of(const matrix_view<const T>& matrix) {
  return matrix.runs_down() ? 1 : -int{matrix.is_row_major()};
}

/// +1 for each view of the formula that runs down its columns, -1 for each that runs across.
template <expression E>
int leaning(const E& e) {
  if constexpr (is_view<E>) {
    return leaning_of<typename E::value_type>(e);
  } else if constexpr (is_product<E> || is_row_sums<E> || self_evaluating<E>) {
    return 0;
  } else if constexpr (requires { e.operand; }) {
    return leaning(e.operand);
  } else {
    return 0;
  }
}
template <class E>
int leaning(const transpose<E>& e) {
  return -leaning(e.operand);
}
template <class Operation, class L, class R>
int leaning(const binary<Operation, L, R>& e) {
  return leaning(e.left) + leaning(e.right);
}

/// Turns the operands of one formula into what a kernel takes, copying only those that it cannot
/// take in place: by their strides, their type, or because the target would overwrite them.
///
/// What it does for views is out of line, since every formula shares it.
class lowering {
 public:
  /// For a kernel that writes to no operand.
  lowering() = default;
  /// `target` is row-major.
  template <element T>
  explicit lowering(const matrix_view<T>& target)
      : target_(detail::region_of(target)), seamless_(target.row_stride == target.cols) {}

  /// Whether the target and every reader so far can run on from the end of a row into the next.
  [[nodiscard]] bool seamless() const { return seamless_; }

  /// The value of `e`, or of its transpose, in new row-major memory.
  template <element T, expression E>
  [[gnu::noinline]] matrix_view<const T> temporary(const E& e, bool flip) {
    ++kernels::calls().temporaries;
    const auto [rows, cols] = e.shape();
    const auto result = flip ? memory_.matrix<T>(cols, rows) : memory_.matrix<T>(rows, cols);
    evaluate(flip ? result.transposed() : result, e);
    return result;
  }

  /// Row- or column-major and apart from the target. Scalings move to `alpha`.
  template <element T, expression E>
  matrix_view<const T> factor(const E& e, double& alpha) {
    if constexpr (is_scaled<E>) {
      alpha *= e.factor;
      return factor<T>(e.operand, alpha);
    } else if constexpr (stores<E, T>) {
      return stored_factor<T>(e);
    } else {
      return temporary<T>(e, false);
    }
  }

  /// A reader of `e`, or of its transpose, in the arithmetic type C.
  template <real C, expression E>
  auto reader(const E& e, bool flip) {
    using T = typename E::value_type;
    if constexpr (is_view<E>) {
      return stored_rows<T>(e, flip);
    } else {
      return rows_of(temporary<T>(e, flip));
    }
  }
  template <real C, class E>
  auto reader(const scaled<E>& e, bool flip) {
    return join<multiply>(constant_reader<C>{static_cast<C>(e.factor)}, reader<C>(e.operand, flip));
  }
  template <real C, class Operation, class E>
  auto reader(const unary<Operation, E>& e, bool flip) {
    return unary_reader<Operation, decltype(reader<C>(e.operand, flip))>{
        reader<C>(e.operand, flip)};
  }
  template <real C, class Operation, class L, class R>
  auto reader(const binary<Operation, L, R>& e, bool flip) {
    return join<Operation>(reader<C>(e.left, flip), reader<C>(e.right, flip));
  }
  template <real C, class E>
  auto reader(const transpose<E>& e, bool flip) {
    return reader<C>(e.operand, !flip);
  }
  template <real C, class E>
    requires(!is_product<E>)
  auto reader(const known_symmetric<E>& e, bool flip) {
    return reader<C>(e.operand, flip);
  }
  template <real C, class U, class V>
  rank_one_reader<C> reader(const rank_one<U, V>& e, bool flip) {
    const C* left = contiguous<C>(e.left);
    const C* right = contiguous<C>(e.right);
    return {flip ? right : left, flip ? left : right};
  }
  template <real C, class V>
  repeated_reader<C> reader(const repeated<V>& e, bool flip) {
    return {contiguous<C>(e.column), flip};
  }
  template <real C>
  constant_reader<C> reader(const constant& e, bool /*flip*/) {
    return {static_cast<C>(e.value)};
  }
  template <real C>
  identity_reader<C> reader(const identity& /*e*/, bool /*flip*/) {
    seamless_ = false;
    return {};
  }

 private:
  template <class Operation, class Left, class Right>
  static binary_reader<Operation, Left, Right> join(Left left, Right right) {
    return {left, right};
  }

  template <element T>
  [[nodiscard, gnu::noinline]] bool meets_target(const matrix_view<const T>& matrix) const {
    return detail::overlap(detail::region_of(matrix), target_);
  }

  template <element T>
  kernels::matrix_reader<T> rows_of(const matrix_view<const T>& matrix) {
    seamless_ &= matrix.row_stride == matrix.cols;
    return {matrix.data, matrix.row_stride};
  }

  /// For a kernel that reads an element before it writes the same one of the target.
  template <element T>
  [[gnu::noinline]] kernels::matrix_reader<T> stored_rows(const matrix_view<const T>& given,
                                                          bool flip) {
    auto matrix = flip ? given.transposed() : given;
    const bool in_place = matrix.is_row_major() &&
                          (detail::region_of(matrix).has_rows_of(target_) || !meets_target(matrix));
    if (!in_place) matrix = temporary<T>(given, flip);
    return rows_of(matrix);
  }

  template <element T>
  [[gnu::noinline]] matrix_view<const T> stored_factor(const matrix_view<const T>& matrix) {
    const bool in_place = leaning_of(matrix) != 0 && !meets_target(matrix);
    return in_place ? matrix : temporary<T>(matrix, false);
  }

  template <real C>
  [[gnu::noinline]] const C* stored_column(const matrix_view<const C>& column) {
    const bool in_place = column.is_column_major() && !meets_target(column);
    return in_place ? column.data : temporary<C>(column, true).data;
  }

  template <real C, expression V>
  const C* contiguous(const V& column) {
    seamless_ = false;
    if constexpr (stores<V, C>) {
      return stored_column<C>(column);
    } else {
      return temporary<C>(column, true).data;
    }
  }

  detail::region target_{};
  bool seamless_ = false;
  scratch memory_;
};

}  // namespace sso::expr
