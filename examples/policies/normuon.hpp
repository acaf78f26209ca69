// A policy with settings and per-matrix state of its own.
#pragma once

#include <cmath>

#include <sso/sso.hpp>

/// NorMuon (Li et al., arXiv 2510.05491): each row of Phi is divided by the root of its running
/// mean square, and the whole is scaled to a root mean square of 0.2.
struct row_normalized {
  using role = sso::role::scale;

  struct settings {
    double beta2 = 0.95;
    double epsilon = 1e-8;

    void visit(auto&& f) {
      f("beta2", beta2);
      f("epsilon", epsilon);
    }
    void validate() const {
      sso::require_setting("scale.beta2", beta2, beta2 >= 0 && beta2 < 1, "in [0, 1)");
      sso::require_setting("scale.epsilon", epsilon, epsilon > 0, "positive");
    }
  };

  template <class T>
  struct state {
    xt::xtensor<T, 1> mean_square;

    state() = default;
    state(sso::index rows, sso::index /*cols*/) : mean_square(sso::zeros<T>(rows)) {}
    void visit(auto&& f) { f("mean_square", mean_square); }
  };

  static auto apply(const auto& phi, const auto& step) {
    const auto [beta2, epsilon] = step.settings;
    const auto [m, n] = phi.shape();
    const auto s = sso::view(step.state.mean_square);
    assign(s, beta2 * s + (1 - beta2) * row_sums(square(phi)) / n);
    const auto rows = scale_rows(phi, 1 / (sqrt(s) + epsilon));
    const double size = norm(rows);
    return (size > 0 ? 0.2 * std::sqrt(m * n) / size : 0) * rows;
  }
};
