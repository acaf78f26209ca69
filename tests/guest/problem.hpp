// A seeded weight and gradient, and where two steps take the weight from plain row-major storage.
#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <sso/sso.hpp>
#include <vector>

namespace guest {

struct problem {
  sso::index rows;
  sso::index cols;
  std::vector<double> weight;
  std::vector<double> gradient;

  problem(sso::index m, sso::index n, unsigned seed = 1) : rows(m), cols(n) {
    std::mt19937 engine(seed);
    std::normal_distribution<double> normal;
    for (sso::index i = 0; i < m * n; ++i) {
      weight.push_back(normal(engine));
      gradient.push_back(normal(engine));
    }
  }

  template <class Weight, class Gradient>
  static void run(Weight&& W, const Gradient& G) {
    const sso::optimizer<double> opt({.learning_rate = 0.1});
    auto state = opt.init(W);
    for (int step = 0; step < 2; ++step) opt.step(W, G, state);
    opt.retract(W, state);
  }

  [[nodiscard]] std::vector<double> solved() const {
    auto result = weight;
    run(sso::view(result.data(), rows, cols, sso::row_major),
        sso::view(gradient.data(), rows, cols, sso::row_major));
    return result;
  }
};

inline double distance(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b.at(i)) * (a[i] - b.at(i));
  return std::sqrt(sum);
}

}  // namespace guest
