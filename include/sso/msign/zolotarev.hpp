#pragma once

#include <array>
#include <cstddef>
#include <numbers>

#include <sso/msign/rational.hpp>
#include <sso/msign/remez.hpp>

// Zolotarev's best rational approximations to the sign, at compile time, as in Nakatsukasa and
// Freund, "Computing fundamental matrix decompositions accurately via the matrix sign function in
// two iterations", 2016.
namespace sso {
namespace detail {

/// Jacobi's sn(share K, k), for k^2 = 1 - complement^2, by the descending Landen transformation.
constexpr double elliptic_sine(double share, double complement) {
  const double k = (1 - complement) / (1 + complement);
  if (k > 1e-16) {
    const double s = elliptic_sine(share, 2 * constant_sqrt(complement) / (1 + complement));
    return (1 + k) * s / (1 + k * s * s);
  }
  const double angle = share * std::numbers::pi / 2;
  double sine = 0;
  double term = angle;
  for (int power = 1; power < 25; power += 2) {
    sine += term;
    term *= -angle * angle / ((power + 1) * (power + 2));
  }
  return sine;
}

}  // namespace detail

/// x prod_j (x^2 + z_2j) / (x^2 + z_2j-1), with z_i = (lower sc(i K / (2 Poles + 1)))^2. It is
/// scaled so that its largest value on [lower, 1] is f(1) = 1, and its least is f(lower).
template <std::size_t Poles>
constexpr rational<Poles> zolotarev(double lower) {
  std::array<double, 2 * Poles> z{};
  for (std::size_t i = 0; i < z.size(); ++i) {
    const double sn = detail::elliptic_sine(static_cast<double>(i + 1) / (2 * Poles + 1), lower);
    z[i] = lower * lower * sn * sn / (1 - sn * sn);
  }
  rational<Poles> f{1, {}};
  for (std::size_t j = 0; j < Poles; ++j) {
    double residue = 1;
    for (std::size_t i = 0; i < Poles; ++i) {
      residue *= (z[2 * i + 1] - z[2 * j]) / (i == j ? 1 : z[2 * i] - z[2 * j]);
    }
    f.poles[j] = {residue / z[2 * j], 1 / z[2 * j]};
  }
  return f.scaled(1 / f(1));
}

}  // namespace sso
