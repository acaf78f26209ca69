// Another manifold: Muon's steps on a sphere in the Frobenius norm.
#include <cmath>
#include <iostream>

#include <sso/sso.hpp>

#include "fit.hpp"

/// W <- W R / |W|_F after every update, with R = sqrt(m).
struct frobenius_sphere {
  using role = sso::role::retraction;

  static double radius(sso::extents shape, sso::nothing /*settings*/) {
    return std::sqrt(shape.rows);
  }
  static double norm(auto W) { return sso::norm(W); }
  static auto before(auto W, double /*sigma*/, const auto& /*step*/) { return W; }
  static void after(auto W, const auto& step) { assign(W, step.radius / norm(W) * W); }
};

int main() {
  const sso::muon<float, frobenius_sphere> opt({.learning_rate = 0.05});
  const auto [before, after] = fit(opt);

  xt::xtensor<float, 2> W{{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  const xt::xtensor<float, 2> G{{1, 0}, {0, 1}, {1, 1}, {0, 0}};
  auto state = opt.init(W);
  opt.step(W, G, state);
  const double size = norm(sso::view(W));

  std::cout << "distance to the target: " << before << " -> " << after << '\n'
            << "Frobenius norm after a step: " << size << " (radius " << state.radius << ")\n";
  return after < before / 10 && std::abs(size - 2) < 1e-5 ? 0 : 1;
}
