#pragma once

#include <ratio>
#include <string>

#include <sso/msign/newton_schulz.hpp>
#include <sso/msign/remez.hpp>

namespace sso {

template <class R>
concept fraction = R::num > 0 && R::num < R::den;

namespace detail {

template <fraction R>
inline constexpr double value_of = static_cast<double>(R::num) / R::den;

template <fraction R>
std::string with_fraction(const char* name, int count) {
  return name + ('<' + std::to_string(count) + ", " + std::to_string(R::num) + '/' +
                 std::to_string(R::den) + '>');
}

template <int Rows, fraction Lower>
inline constexpr auto polar_express_rows =
    minimax_rows<iterations<Rows>()>(value_of<Lower>, polar_express_cushion, 1.01);

}  // namespace detail

/// The minimax rows for singular values above `Lower` times the bound (Amsel et al., arXiv
/// 2505.16932). For 1e-3, five rows leave them within 16% of 1, six within 0.6%, seven within 1e-5.
template <int Rows = 6, fraction Lower = std::milli, newton_schulz_form Form = cheapest_form>
struct polar_express : newton_schulz<detail::polar_express_rows<Rows, Lower>, Form> {
  static std::string name() {
    return detail::with_form<Form>(detail::with_fraction<Lower>("polar_express", Rows));
  }
};

}  // namespace sso
