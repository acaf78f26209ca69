// A user's program: finds the matrix on the sphere that is nearest to a target.
#include <cmath>
#include <cstdio>
#include <sso/sso.hpp>
#include <vector>

int main() {
  const std::vector<double> target{0.6, 0.0, 0.8, 0.0, 0.5, 0.0, 0.2, 0.0, -0.15};  // norm 1
  std::vector<double> w{1.0, 0.3, 0.0, -0.2, 0.5, 0.1, 0.0, 0.4, 0.3};
  std::vector<double> g(9);
  const auto W = sso::view(w.data(), 3, 3, sso::row_major);
  const auto G = sso::view(g.data(), 3, 3, sso::row_major);

  sso::optimizer<double> opt({.learning_rate = 0.1});
  auto state = opt.init(W);
  for (int step = 0; step < 300; ++step) {
    for (int i = 0; i < 9; ++i) g[i] = w[i] - target[i];
    opt.step(W, G, state);
    opt.settings().learning_rate *= 0.98;
  }

  double distance = 0;
  for (const double entry : g) distance = std::hypot(distance, entry);
  const auto build = sso::build_info();
  std::printf("distance %.2g, threads %d, oneDNN %s, %s, %s\n", distance,
              static_cast<int>(build.threads), build.onednn.c_str(), build.blas.c_str(),
              build.simd.c_str());
  return distance < 0.01 ? 0 : 1;
}
