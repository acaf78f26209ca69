// NorMuon is Muon with another scale policy.
#include "normuon.hpp"

#include <iostream>

#include "fit.hpp"

int main() {
  const auto [before, after] = fit(sso::muon<float, row_normalized>(
      {.learning_rate = 0.1, .retraction = {.weight_decay = 0}, .scale = {.beta2 = 0.9}}));
  std::cout << "distance to the target: " << before << " -> " << after << '\n';
  return after < before / 10 ? 0 : 1;
}
