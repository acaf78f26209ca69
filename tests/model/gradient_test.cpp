// The demo's backward pass against central differences, for every weight of a small network.
#include <cmath>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "../../examples/demo/network.hpp"
#include "support/catch.hpp"

TEST_CASE("the demo's gradients match finite differences") {
  demo::network<double> network(
      {.context = 3, .embedding = 2, .width = 5, .hidden = 4, .blocks = 2});
  const std::vector<std::string_view> examples{"abca", "aab\xff", "\xe9 bc"};
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 0.7);
  network.visit([&](const std::string& /*name*/, auto& W, demo::kind /*use*/) {
    for (double& value : W.value.storage()) value = normal(random);
  });
  constexpr double scale = 0.25;
  network.backpropagate(examples, 3);  // What one pass leaves behind must not reach the next.
  CHECK(network.backpropagate(examples, scale) == network.loss(examples));

  network.visit([&](const std::string& name, auto& W, demo::kind /*use*/) {
    constexpr double h = 1e-5;
    double worst = 0;
    for (std::size_t i = 0; i < W.value.size(); ++i) {
      const auto loss_at = [&](double value) {
        const double kept = std::exchange(W.value.data()[i], value);
        const double loss = network.loss(examples);
        W.value.data()[i] = kept;
        return loss;
      };
      const double at = W.value.data()[i];
      const double slope = scale * (loss_at(at + h) - loss_at(at - h)) / (2 * h);
      worst = std::max(worst, std::abs(slope - W.gradient.data()[i]));
    }
    INFO(name);
    CHECK(worst < 1e-6 * sso::max_abs(sso::view(W.gradient)));
  });
}
