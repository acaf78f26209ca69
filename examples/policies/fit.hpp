// The examples' task: move W toward a target that lies on the optimizer's sphere.
#pragma once

#include <random>
#include <utility>

#include <sso/sso.hpp>

/// Returns the distance to the target before and after.
template <class Optimizer>
std::pair<double, double> fit(Optimizer opt) {
  constexpr sso::index rows = 24;
  constexpr sso::index cols = 40;
  constexpr int steps = 300;
  auto W = sso::zeros<float>(rows, cols);
  auto target = W;
  auto G = W;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (float& value : W) value = normal(random);
  for (float& value : target) value = normal(random);
  opt.init(target);
  auto state = opt.init(W);

  const auto difference = sso::view(W) - sso::view(target);
  const double before = norm(difference);
  const double rate = opt.settings().learning_rate;
  for (int step = 0; step < steps; ++step) {
    assign(G, difference);
    opt.settings().learning_rate = rate * (steps - step) / steps;
    opt.step(W, G, state);
  }
  return {before, norm(difference)};
}
