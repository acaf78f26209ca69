#pragma once

namespace sso {

/// p(x) = a x + b x^3 + c x^5, applied to every singular value.
struct quintic {
  double a;
  double b;
  double c;

  [[nodiscard]] constexpr double operator()(double x) const {
    return x * (a + x * x * (b + x * x * c));
  }
  /// factor p(x)
  [[nodiscard]] constexpr quintic scaled(double factor) const {
    return {factor * a, factor * b, factor * c};
  }
  /// p(x / factor)
  [[nodiscard]] constexpr quintic stretched(double factor) const {
    const double square = factor * factor;
    return {a / factor, b / factor / square, c / factor / square / square};
  }
};

}  // namespace sso
