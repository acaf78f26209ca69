// All that the installed flags must cover: xtensor, other policies, bfloat16 and LAPACK.
#include <cstdio>
#include <sso/lapack.hpp>
#include <sso/sso.hpp>

template <class Optimizer>
bool reaches_target(Optimizer opt) {
  using T = typename Optimizer::value_type;
  const xt::xtensor<T, 2> target{{T(0.6), T(0.8)}, {T(-0.4), T(0.3)}};  // norm 1
  xt::xtensor<T, 2> W{{1, 0}, {0, T(0.5)}};
  xt::xtensor<T, 2> G = W;
  auto state = opt.init(W);
  for (int step = 0; step < 400; ++step) {
    sso::assign(G, sso::view(W) - sso::view(target));
    opt.settings().learning_rate = 0.05 * (1 - step / 400.0);
    opt.step(W, G, state);
  }
  return sso::norm(sso::view(G)) < 0.02;
}

int main() {
  sso::optimizer<float> opt({.learning_rate = 0.02});
  sso::optimizer<double, sso::brent<30>, sso::polar_express<9>, sso::nesterov> variant({});
  sso::optimizer<float, sso::msign_precision<sso::bfloat16>> fast({});
  sso::textbook<double> textbook({});

  const auto build = sso::build_info();
  std::printf("threads %d, oneDNN %s\n", static_cast<int>(build.threads), build.onednn.c_str());
  return reaches_target(opt) && reaches_target(variant) && reaches_target(fast) &&
                 reaches_target(textbook)
             ? 0
             : 1;
}
