#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <locale>
#include <span>
#include <sstream>
#include <string>

#include <sso/msign/concept.hpp>
#include <sso/msign/forms.hpp>
#include <sso/msign/quintic.hpp>

namespace sso {

/// What a table needs to survive bfloat16. Rounding can overshoot a row's interval by 2%, which is
/// more than the published margin of 1%, and the following rows then overflow.
struct rounding_room {
  int shrink_permille = 15;      ///< For each row but those at the end.
  std::size_t plain_at_end = 2;  ///< Rows that are left to settle the result, in the plain form.
};

namespace detail {

/// Over how many rows X's norm is spread. The rounding of a run averages out over them.
template <element P>
double effective_rows(iterate<P>& X) {
  const auto A = X.gram().operand;
  double squares = 0;
  for (index i = 0; i < A.rows; ++i) squares += A(i, i) * A(i, i);
  return std::pow(trace(A), 2) / squares;
}

/// Without `WithRuns`, `run` is 1 and the Gram form is not compiled.
template <element P, bool WithRuns>
[[gnu::noinline]] void newton_schulz(iterate<P>& X, std::span<const quintic> rows, std::size_t run,
                                     rounding_room room) {
  if constexpr (real<P>) {
    room = {0, 0};
  } else if (constexpr double enough = 48; run > 1 && effective_rows(X) < enough) {
    run = 1;
  }
  while (!rows.empty()) {
    const std::size_t count = std::min(run, rows.size() - std::min(rows.size(), room.plain_at_end));
    const double factor = 1000.0 / static_cast<double>(1000 + count * room.shrink_permille);
    if (count <= 1) {
      apply_row(X, rows.front().scaled(factor));
    } else if constexpr (WithRuns) {
      apply_run(X, rows.first(count), factor);
    }
    rows = rows.subspan(std::max<std::size_t>(count, 1));
  }
}

}  // namespace detail

/// The Newton-Schulz iteration with a table of rows: a constexpr array of `quintic`.
template <const auto& Rows, newton_schulz_form Form = cheapest_form,
          rounding_room Room = rounding_room{}>
struct newton_schulz {
  using role = sso::role::msign;
  static constexpr const auto& rows = Rows;

  template <element P>
    requires newton_schulz_form<Form, P>
  static void apply(iterate<P>& X) {
    detail::newton_schulz<P, !std::same_as<Form, plain_form>>(
        X, Rows, Form::template run<P>(X.shape()), Room);
  }

  static std::string name() {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    for (const auto& [a, b, c] : Rows) text << '(' << a << ' ' << b << ' ' << c << "), ";
    return "newton_schulz<" + text.str() + detail::name_of<Form>() + '>';
  }
};

}  // namespace sso
