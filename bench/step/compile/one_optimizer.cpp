// For compile time: one default optimizer.
#include <sso/sso.hpp>

void step(xt::xtensor<float, 2>& W, const xt::xtensor<float, 2>& G) {
  const sso::optimizer<float> opt({});
  auto state = opt.init(W);
  opt.step(W, G, state);
}
