#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <sstream>
#include <string>
#include <utility>

#include <sso/msign/concept.hpp>

namespace sso {

/// p(x) = a x + b x^3 + c x^5, applied to every singular value.
struct quintic {
  double a;
  double b;
  double c;

  [[nodiscard]] constexpr double operator()(double x) const {
    return x * (a + x * x * (b + x * x * c));
  }
  /// p(x / factor)
  [[nodiscard]] constexpr quintic stretched(double factor) const {
    const double square = factor * factor;
    return {a / factor, b / factor / square, c / factor / square / square};
  }
};

/// Applies `Rows` rows to the small Gram matrix before it returns to X (Dao AI Lab's
/// gram-newton-schulz). Rounding gives that matrix negative eigenvalues, which grow until then.
template <int Rows>
struct gram_form {
  static constexpr int rows = detail::iterations<Rows>();

  template <element P>
  static constexpr std::size_t rows_a_restart(extents /*shape*/) {
    return rows;
  }
  static std::string name() { return detail::with_count("gram_form", Rows); }
};

/// Every row is applied to X.
using plain_form = gram_form<1>;

/// With aspect ratio rho, k rows cost k (3 rho + 1) in the plain form and 3 rho + 4 k - 3 in the
/// Gram form. So it takes the Gram form on rectangles, with as long a run as P keeps stable.
struct cheapest_form {
  template <element P>
  static constexpr std::size_t rows_a_restart(extents shape) {
    if (shape.rows < 32 || 2 * shape.cols < 3 * shape.rows) return 1;
    return std::same_as<P, bfloat16> ? 2 : std::same_as<P, float> ? 3 : 6;
  }
  static std::string name() { return "cheapest_form"; }
};

template <class Form>
concept newton_schulz_form = requires(extents shape) {
  { Form::template rows_a_restart<float>(shape) } -> std::same_as<std::size_t>;
};

namespace detail {

/// X <- H X, with H = a I + b A + c A^2 and A = X X^T. Within a run, A <- H A H and Q <- H Q stand
/// in for X, which becomes Q X at the end.
template <element P>
void newton_schulz(iterate<P>& X, std::span<const quintic> rows, std::size_t run) {
  const index n = X.shape().rows;
  const auto I = identity(n);
  scratch memory;
  std::array<matrix_view<P>, 4> squares;
  for (auto& square : std::span(squares).first(run > 1 ? 4 : 1)) square = memory.matrix<P>(n, n);
  auto& [Q, H, next_A, spare] = squares;

  for (std::size_t first = 0; first < rows.size(); first += run) {
    const std::size_t end = std::min(first + run, rows.size());
    auto A = X.gram();
    for (std::size_t i = first; i < end; ++i) {
      const auto [a, b, c] = rows[i];
      const auto& factor = i == first ? Q : H;
      if (c == 0) {
        assign(factor, a * I + b * A);
      } else {
        assign(factor, symmetric(a * I + b * A + c * gram(A)));
      }
      if (i + 1 < end) {
        assign(spare, symmetric(matmul(factor, A)));
        assign(next_A, symmetric(matmul(spare, factor)));
        A = 1.0 * next_A.as_const();
      }
      if (i > first) {
        assign(spare, symmetric(matmul(H, Q)));
        std::swap(Q, spare);
      }
    }
    X.advance(matmul(Q, X.matrix()));
  }
}

}  // namespace detail

/// The Newton-Schulz iteration with a table of rows: a constexpr array of `quintic`.
template <const auto& Rows, newton_schulz_form Form = cheapest_form>
struct newton_schulz {
  using role = sso::role::msign;
  static constexpr const auto& rows = Rows;

  template <element P>
  static void apply(iterate<P>& X) {
    detail::newton_schulz<P>(X, Rows, Form::template rows_a_restart<P>(X.shape()));
  }

  static std::string name() {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    for (const auto& [a, b, c] : Rows) text << '(' << a << ' ' << b << ' ' << c << "), ";
    return "newton_schulz<" + text.str() + detail::name_of<Form>() + '>';
  }
};

namespace detail {

/// `family`, with the form unless it is the default.
template <class Form>
std::string with_form(const std::string& family) {
  return std::same_as<Form, cheapest_form> ? family : family + " in " + name_of<Form>();
}

}  // namespace detail
}  // namespace sso
