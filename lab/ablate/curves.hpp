// The data behind two plots: h(lambda) with each root policy's trials, and each msign's map.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include <nlohmann/json.hpp>
#include <sso/ablation.hpp>

#include "problem.hpp"

namespace lab {

using json = nlohmann::ordered_json;
using default_roles = sso::optimizer<float>::roles;
using default_problem =
    sso::tangent_problem<float, float,
                         sso::polar_map<default_roles::normalization, default_roles::msign>>;

struct traced_problem : default_problem {
  using default_problem::default_problem;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): root policies bind statically.
  double h(double lambda) {
    return trials.emplace_back(std::array{lambda, default_problem::h(lambda)})[1];
  }

  std::vector<std::array<double, 2>> trials;
};

template <class... Roots>
void trace_roots(json& curves, const step_input& input, sso::one_of<Roots...> /*roots*/) {
  const auto top = sso::top_triplet(sso::view(input.W));
  const auto trials_of = [&]<class Root>(Root /*root*/) {
    sso::scratch memory;
    traced_problem traced(sso::view(input.M), sso::view(top.u), sso::view(top.v), {},
                          {default_roles::projection::reach, 0, false}, memory);
    const sso::settings_of<Root> settings{};
    sso::state_of<Root, float> state{};
    Root::solve(traced, sso::context<Root, float>{settings, state, memory, 0, 1, 0});
    return traced.trials;
  };
  ((curves["trials"][Roots::name()] = trials_of(Roots{})), ...);

  const double root = trials_of(sso::bisection<40>{}).back()[0];
  sso::scratch memory;
  default_problem plain(sso::view(input.M), sso::view(top.u), sso::view(top.v), {}, {0, 0, false},
                        memory);
  curves["root"] = root;
  constexpr int points_a_side = 50;
  for (int i = -points_a_side; i <= points_a_side; ++i) {
    const double lambda = root + (5e-5 * std::sinh(12.0 * i / points_a_side));
    curves["lambda"].push_back(lambda);
    curves["h"].push_back(plain.h(lambda));
  }
}

// diag(x, sqrt(1 - x^2)) has Frobenius norm 1, so its first entry goes through the bare map.
template <class... Msigns>
void map_singular_values(json& curves, sso::one_of<Msigns...> /*msigns*/) {
  constexpr int points = 1500;
  for (int i = 0; i < points; ++i) {
    const double x = std::pow(10.0, -5.0 * (points - i) / points);
    const matrix Z = {{static_cast<float>(x), 0}, {0, static_cast<float>(std::sqrt(1 - (x * x)))}};
    matrix phi = Z;
    curves["singular_values"].push_back(x);
    ((sso::assign(phi, sso::msign<Msigns>(sso::view(Z))),
      curves["maps"][Msigns::name()].push_back(phi(0, 0))),
     ...);
  }
}

}  // namespace lab
