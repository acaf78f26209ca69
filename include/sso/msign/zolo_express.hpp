#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <ratio>
#include <span>
#include <string>

#include <sso/kernels/chebyshev.hpp>
#include <sso/msign/polar_express.hpp>
#include <sso/msign/rational.hpp>

namespace sso {
namespace detail {

/// x (x^2 + c2) (x^2 + c4) / ((x^2 + c1) (x^2 + c3)), in partial fractions and with f(1) = 1.
constexpr rational<2> from_zeros_and_poles(double c1, double c2, double c3, double c4) {
  const double linear = (1 + c1) * (1 + c3) / ((1 + c2) * (1 + c4));
  const auto at = [&](double own, double other) {
    return pole{linear * (c2 - own) * (c4 - own) / (other - own) / own, 1 / own};
  };
  return {linear, {at(c1, c3), at(c3, c1)}};
}

/// Zolotarev's best approximation of type (5, 4) to the sign on [l, 1], which it maps to
/// [0.664, 1]: c_i = l^2 sc^2(i K / 5), for the modulus sqrt(1 - l^2). A lower l would amplify the
/// rounding of X X^T too much.
inline constexpr double zolotarev_lower = 1e-3;
inline constexpr auto zolotarev = from_zeros_and_poles(
    6.407731097426803e-06, 0.00018988380483901947, 0.005266378566870326, 0.15606148023308544);

/// Room for the rounding of X X^T, which the step multiplies by 1 / c_1.
inline constexpr double zolotarev_margin = 1.03;

/// The rounding of bfloat16 leaves room for a ripple of 0.3% above 1, so a larger one is lowered.
template <std::size_t Count>
constexpr std::array<quintic, Count> rows_after_zolotarev(double lower, bool exact) {
  const double lowest = zolotarev(std::min(lower, zolotarev_lower)) / zolotarev_margin;
  auto rows = minimax_rows<Count>(lowest, polar_express_cushion, 1.01);
  double trough = lowest;
  for (const quintic& row : rows) trough = row(trough);
  if (!exact) rows.back() = rows.back().scaled(std::min(1.0, 1.003 / (2 - trough)));
  return rows;
}

/// Long sums of like terms round further than the margin. The polynomial then takes over.
template <element P>
[[gnu::noinline]] void zolo_express(iterate<P>& X, std::span<const quintic> rows) {
  bool in_range = apply_rational(X, zolotarev);
  X.divide_by(zolotarev_margin);
  if constexpr (constexpr index longest_safe_sum = 16; !std::same_as<P, double>) {
    if (in_range && X.shape().cols > longest_safe_sum)
      in_range = !kernels::has_eigenvalue_above(X.precise_gram().operand, 1.013);
  }
  if (!in_range) {
    X.divide_by(std::sqrt(trace(X.precise_gram())));
    rows = polar_express<8>::rows;
  }
  newton_schulz(X, rows, cheapest_form::run<P>(X.shape()), {});
}

}  // namespace detail

/// One rational step (Nakatsukasa and Freund, 2016), which lifts as far as five Polar Express rows
/// for the work of two, and then `Rows` such rows. They are fitted to singular values above `Lower`
/// times the bound: for 1e-3, one row leaves them within 0.7% of 1.
template <int Rows = 1, fraction Lower = std::milli>
struct zolo_express {
  using role = sso::role::msign;

  template <element P>
  static void apply(iterate<P>& X) {
    static constexpr auto rows =
        detail::rows_after_zolotarev<detail::iterations<Rows>()>(detail::value_of<Lower>, real<P>);
    detail::zolo_express(X, rows);
  }

  static std::string name() { return detail::with_fraction<Lower>("zolo_express", Rows); }
};

/// The fewest rows that keep a step within 2% of the steepest. On momenta from training, one loses
/// up to 2% at a difficulty of 340, and the loss falls as the rows get steeper. They are no steeper
/// than needed, since rounding then blurs the model of h.
struct default_msign : adaptive<340, zolo_express<1>,
                                adaptive<780, zolo_express<2, std::ratio<1, 2000>>,
                                         adaptive<1200, zolo_express<2, std::ratio<1, 3000>>,
                                                  zolo_express<3, std::ratio<1, 10000>>>>> {
  static std::string name() { return "default_msign"; }
};

}  // namespace sso
