#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include <sso/core/view.hpp>
#include <sso/core/xtensor.hpp>
#include <sso/expr/expr.hpp>

// W and G as callers pass them, and as the kernels take them.
namespace sso {
namespace detail {

/// An xtensor view that has no strides, such as one that keeps a list of rows.
template <class X>
concept indexed_xtensor = !viewable<X> && xt::is_xexpression<std::remove_cvref_t<X>>::value;

}  // namespace detail

template <class X>
concept matrix_operand = viewable<X> || detail::indexed_xtensor<X>;

namespace detail {

/// A template of its own, so that the error comes once and not for each operand of each call.
template <class Given>
constexpr void refuse_operand() {
  static_assert(!real<Given>,
                "sso: W and G must hold the optimizer's scalar type, and W not const");
}

/// Calls f with a view of the argument: in place, or of a copy that is written back if f returns.
template <class Element, class Given, matrix_operand X, class F>
auto with_matrix(X& argument, const char* name, const F& f) {
  using T = std::remove_const_t<Element>;
  if constexpr (requires { argument.dimension(); }) {
    if (argument.dimension() != 2) {
      refuse(name, " must have two axes, but has ", argument.dimension());
    }
  }
  if constexpr (indexed_xtensor<X>) {
    xt::xtensor<T, 2> copy = argument;
    const auto result = f(matrix_view<Element>(view(copy)));
    if constexpr (!std::is_const_v<Element>) argument = copy;
    return result;
  } else if constexpr (std::convertible_to<decltype(view(argument).data), Element*>) {
    const auto matrix = view(argument);
    return f(matrix_view<Element>{matrix.data, matrix.rows, matrix.cols, matrix.row_stride,
                                  matrix.col_stride});
  } else {
    refuse_operand<Given>();
    return f(matrix_view<Element>{});
  }
}

/// The matrix itself if it is row-major, or else a copy that is.
template <real T>
matrix_view<const T> by_rows(matrix_view<const T> matrix, scratch& memory) {
  return matrix.is_row_major() ? matrix : evaluated<T>(matrix, memory).as_const();
}

/// The matrix itself if BLAS can take it, or else a copy that it can.
template <real T>
matrix_view<T> packed(matrix_view<T> matrix, scratch& memory) {
  return matrix.is_row_major() || matrix.is_column_major() ? matrix : evaluated<T>(matrix, memory);
}

}  // namespace detail
}  // namespace sso
