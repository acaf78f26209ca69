#pragma once

#include <ratio>
#include <string>

#include <sso/msign/newton_schulz.hpp>
#include <sso/msign/remez.hpp>

namespace sso {
namespace detail {

template <int Rows, class Lower>
inline constexpr auto polar_express_rows = minimax_rows<iterations<Rows>()>(
    static_cast<double>(Lower::num) / Lower::den, polar_express_cushion, 1.01);

}  // namespace detail

template <class R>
concept fraction = R::num > 0 && R::num < R::den;

/// The minimax rows for singular values above `Lower` times the bound (Amsel et al., arXiv
/// 2505.16932). For 1e-3, five rows leave them within 16% of 1, six within 0.6%, seven within 1e-5.
template <int Rows = 6, fraction Lower = std::milli, newton_schulz_form Form = cheapest_form>
struct polar_express : newton_schulz<detail::polar_express_rows<Rows, Lower>, Form> {
  static std::string name() {
    return detail::with_form<Form>("polar_express<" + std::to_string(Rows) + ", " +
                                   std::to_string(Lower::num) + '/' + std::to_string(Lower::den) +
                                   '>');
  }
};

/// The fewest rows that keep a step within 2% of the steepest. On momenta from training, six lose
/// up to 2% at a difficulty of 360, and the loss falls as the rows get steeper. They are no steeper
/// than needed, since rounding then blurs the model of h.
struct default_msign : adaptive<360, polar_express<6>,
                                adaptive<780, polar_express<7, std::ratio<1, 2000>>,
                                         adaptive<1440, polar_express<7, std::ratio<1, 4000>>,
                                                  polar_express<8, std::ratio<1, 16000>>>>> {
  static std::string name() { return "default_msign"; }
};

}  // namespace sso
