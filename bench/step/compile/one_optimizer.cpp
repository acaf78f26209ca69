// The same program as xtensor_only.cpp, with one default optimizer for its step.
#include <sso/sso.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/generators/xrandom.hpp>

int main() {
  xt::xtensor<float, 2> W = xt::random::randn<float>({64, 32});
  const xt::xtensor<float, 2> G = xt::random::randn<float>({64, 32});
  const sso::optimizer<float> opt({});
  auto state = opt.init(W);
  opt.step(W, G, state);
  return W(0, 0) > 0 ? 0 : 1;
}
