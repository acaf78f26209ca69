#pragma once

#include <algorithm>
#include <ratio>
#include <span>
#include <string>

#include <sso/msign/halley.hpp>
#include <sso/msign/polar_express.hpp>

namespace sso {
namespace detail::halley_start {

/// A steeper step would amplify the rounding of X X^T, which is c times that of a float.
inline constexpr halley step{290};
/// The largest values, where `halley_rounding` falls, end at 0.8. It then adds at most 5% to the
/// norm, which `overshoot` and the rows' own 1% make room for.
inline constexpr double tilt = 1.25;
inline constexpr double overshoot = 1.04;

/// The least that the step makes of a value above `lower`. Past its peak it dips to just above
/// what it makes of 1e-3.
constexpr double lowest(double lower) {
  return 0.99 * step(std::min(lower, 1e-3) / tilt) / overshoot;
}

template <element P>
[[gnu::noinline]] void apply(iterate<P>& X, std::span<const quintic> rows) {
  X.divide_by(tilt);
  const bool lifted = apply_halley(X, step);
  X.divide_by(lifted ? overshoot : 1 / tilt);
  if (!lifted) rows = polar_express<8>::rows;
  newton_schulz(X, rows, cheapest_form::run<P>(X.shape()), {});
}

}  // namespace detail::halley_start

/// One Halley step, which lifts as far as four Polar Express rows for less than the work of two,
/// and then `Rows` such rows. They are fitted to singular values above `Lower` times the bound: for
/// 1e-3, two rows leave them within 0.6% of 1.
template <int Rows = 2, fraction Lower = std::milli>
struct halley_express {
  using role = sso::role::msign;

  template <element P>
  static void apply(iterate<P>& X) {
    detail::halley_start::apply(X, rows);
  }

  static std::string name() { return detail::with_fraction<Lower>("halley_express", Rows); }

 private:
  static constexpr auto rows = minimax_rows<detail::iterations<Rows>()>(
      detail::halley_start::lowest(detail::value_of<Lower>), polar_express_cushion, 1.01);
};

/// The fewest rows that keep a step within 2% of the steepest. On momenta from training, two lose
/// up to 2% at a difficulty of 360, and the loss falls as the rows get steeper. They are no steeper
/// than needed, since rounding then blurs the model of h.
struct default_msign : adaptive<360, halley_express<2>,
                                adaptive<780, halley_express<3, std::ratio<1, 2000>>,
                                         adaptive<1440, halley_express<3, std::ratio<1, 4000>>,
                                                  halley_express<4, std::ratio<1, 16000>>>>> {
  static std::string name() { return "default_msign"; }
};

}  // namespace sso
