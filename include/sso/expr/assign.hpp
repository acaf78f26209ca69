#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

#include <sso/core/error.hpp>
#include <sso/core/overlap.hpp>
#include <sso/core/view.hpp>
#include <sso/expr/language.hpp>
#include <sso/expr/lowering.hpp>
#include <sso/expr/product_evaluator.hpp>
#include <sso/kernels/copy.hpp>
#include <sso/kernels/elementwise.hpp>

namespace sso {
namespace expr {

template <class E, class T>
inline constexpr bool writes_itself = false;
template <self_evaluating E, class T>
inline constexpr bool writes_itself<E, T> = std::same_as<typename E::value_type, T>;

/// target = formula, or its transpose. The target is row-major.
template <element T, expression E>
void evaluate_in_rows(const matrix_view<T>& target, const E& formula, lowering& operands,
                      bool flip) {
  if constexpr (one_product<E, T>) {
    product_call<T, typename factors<E>::type> call(operands, flip);
    call.take(formula, 1, false);
    call.write_to(target);
  } else if constexpr (is_known_symmetric<E>) {
    if constexpr (one_product<E, typename E::value_type>) {
      kernels::copy(target, operands.temporary<typename E::value_type>(formula, false));
    } else {
      evaluate_in_rows(target, formula.operand, operands, flip);
    }
  } else {
    using C = arithmetic_t<T, typename E::value_type>;
    const auto reader = operands.reader<C>(formula, flip);
    kernels::transform<C>(target, reader, operands.seamless());
  }
}

/// Has `write` fill a row-major matrix with the target's value or, flipped, its transpose. Where
/// the operands lean the other way than the target, one transposed copy of the result is cheapest.
template <element T>
[[gnu::noinline]] void write_by_rows(
    const matrix_view<T>& target, int lean,
    detail::callback<void(const matrix_view<T>&, lowering&, bool)> write) {
  if (target.size() == 0) return;
  const bool flip =
      lean == 0 || std::min(target.rows, target.cols) == 1 ? target.runs_down() : lean > 0;
  const auto rows = flip ? target.transposed() : target;
  scratch memory;
  const auto result = rows.is_row_major() ? rows : memory.matrix<T>(rows.rows, rows.cols);
  lowering operands(result);
  write(result, operands, flip);
  if (rows.is_row_major()) return;
  ++kernels::calls().temporaries;
  kernels::copy(rows, result.as_const());
}

template <element T, element From>
[[gnu::noinline]] void copy(const matrix_view<T>& target, const matrix_view<const From>& source) {
  if (target.size() == 0) return;
  lowering operands;
  kernels::copy(target, overlap(target, source) ? operands.temporary<From>(source, false) : source);
}

template <element T, expression E>
void evaluate(const matrix_view<T>& target, const E& formula) {
  if constexpr (is_view<E>) {
    expr::copy<T, typename E::value_type>(target, formula);
  } else if constexpr (writes_itself<E, T>) {
    formula.write_to(target);
  } else if constexpr (is_row_sums<E>) {
    using C = arithmetic_t<T, typename E::value_type>;
    // With no target, the sums go to memory of their own, whatever they overwrite.
    scratch memory;
    const auto sums = memory.matrix<C>(target.rows, 1);
    lowering operands;
    kernels::sum_rows<C>(sums, formula.operand.shape().cols,
                         operands.reader<C>(formula.operand, false));
    for (index i = 0; i < target.rows; ++i) kernels::put(target.row(i), sums(i, 0));
  } else {
    write_by_rows<T>(target, one_product<E, T> ? 0 : leaning(formula),
                     [&](const matrix_view<T>& rows, lowering& operands, bool flip) {
                       evaluate_in_rows(rows, formula, operands, flip);
                     });
  }
}

template <element T>
[[gnu::noinline]] void check_target(const matrix_view<T>& target, extents shape) {
  require_equal(target.shape(), shape, "an assignment");
  if (overlaps_itself(target))
    detail::refuse("the target's strides map two positions to one element");
}

}  // namespace expr

/// target = formula. The target may appear in the formula. It is never resized.
template <viewable Target, expression E>
void assign(Target&& target, const E& formula) {
  const auto matrix = view(std::forward<Target>(target));
  expr::check_target(matrix, formula.shape());
  expr::evaluate<typename decltype(matrix)::value_type>(matrix, formula);
}

/// The formula's value, in row-major memory that lasts as long as `memory`.
template <element T, expression E>
matrix_view<T> evaluated(const E& formula, scratch& memory) {
  const auto result = memory.matrix<T>(formula.shape().rows, formula.shape().cols);
  expr::evaluate(result, formula);
  return result;
}

}  // namespace sso
