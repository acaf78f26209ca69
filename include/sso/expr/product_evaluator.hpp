#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <sso/expr/lowering.hpp>
#include <sso/expr/nodes.hpp>
#include <sso/kernels/product.hpp>

// alpha A B + beta C + gamma I, in any order and bracketing, is one call of the product kernel.
namespace sso::expr {

/// How many terms of each kind a linear combination has, for a target of type T.
struct term_counts {
  int products = 0;
  int views = 0;
  int others = 0;
};

template <class E>
struct stored : std::type_identity<typename E::value_type> {};
template <class E>
struct stored<scaled<E>> : stored<E> {};

/// Factors that are all stored in bfloat16 are multiplied as they are.
template <class... E>
using factor_t = std::conditional_t<(std::same_as<typename stored<E>::type, bfloat16> && ...),
                                    bfloat16, arithmetic_of<E...>>;

template <element T, class Factor>
inline constexpr term_counts product_term =
    std::same_as<T, Factor> || std::same_as<T, arithmetic_t<Factor>> ? term_counts{.products = 1}
                                                                     : term_counts{.others = 1};

template <element T, class E>
inline constexpr term_counts terms =
    is_view<E> && std::same_as<typename E::value_type, T> ? term_counts{.views = 1}
                                                          : term_counts{.others = 1};
template <element T>
inline constexpr term_counts terms<T, identity> = {};
template <element T, class E>
inline constexpr term_counts terms<T, scaled<E>> = terms<T, E>;
template <element T, class E>
inline constexpr term_counts terms<T, gram<E>> = product_term<T, factor_t<E>>;
template <element T, class E>
inline constexpr term_counts terms<T, known_symmetric<E>> = terms<T, E>;
template <element T, class L, class R>
inline constexpr term_counts terms<T, product<L, R>> = product_term<T, factor_t<L, R>>;
template <element T, class L, class R>
inline constexpr term_counts terms<T, binary<add, L, R>> = {
    terms<T, L>.products + terms<T, R>.products, terms<T, L>.views + terms<T, R>.views,
    terms<T, L>.others + terms<T, R>.others};

template <class E, class T>
concept one_product =
    terms<T, E>.products == 1 && terms<T, E>.views <= 1 && terms<T, E>.others == 0;

template <expression E, class F>
void for_each_term(const E& e, const F& f, double weight = 1, bool symmetric = false) {
  if constexpr (is_scaled<E>) {
    for_each_term(e.operand, f, weight * e.factor, symmetric);
  } else if constexpr (is_known_symmetric<E>) {
    for_each_term(e.operand, f, weight, true);
  } else if constexpr (!is_product<E> && requires { e.left; }) {
    for_each_term(e.left, f, weight, symmetric);
    for_each_term(e.right, f, weight, symmetric);
  } else {
    f(e, weight, symmetric);
  }
}

template <element T, class L, class R>
auto lower_product(lowering<T>& operands, const product<L, R>& e, double alpha) {
  using F = factor_t<L, R>;
  const auto a = operands.template factor<F>(e.left, alpha);
  const auto b = operands.template factor<F>(e.right, alpha);
  return kernels::product<F>{alpha, a, b, false};
}

template <element T, class E>
auto lower_product(lowering<T>& operands, const gram<E>& e, double alpha) {
  double scale = 1;
  const auto x = operands.template factor<factor_t<E>>(e.operand, scale);
  return kernels::product<factor_t<E>>{alpha * scale * scale, x, x.transposed(), true};
}

/// target = formula, or its transpose. The target is row-major.
template <element T, one_product<T> E>
void evaluate_product(matrix_view<T> target, const E& formula, bool flip) {
  lowering<T> operands(target);
  kernels::addend<T> plus;
  bool addend_is_symmetric = true;
  for_each_term(formula, [&]<class Term>(const Term& term, double weight, bool symmetric) {
    if constexpr (is_view<Term>) {
      plus.beta = weight;
      plus.c = operands.template rows<T>(term, flip);
      addend_is_symmetric = symmetric;
    } else if constexpr (!is_product<Term>) {
      plus.gamma += weight;
    }
  });
  for_each_term(formula, [&]<class Term>(const Term& term, double weight, bool symmetric) {
    if constexpr (is_product<Term>) {
      auto p = lower_product(operands, term, weight);
      if (flip) p = {p.alpha, p.b.transposed(), p.a.transposed(), p.symmetric};
      p.symmetric = (p.symmetric || symmetric) && addend_is_symmetric;
      kernels::multiply(target, p, plus);
    }
  });
}

}  // namespace sso::expr
