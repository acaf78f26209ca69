// The baseline for compile time: a momentum step in xtensor alone.
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/generators/xrandom.hpp>

int main() {
  xt::xtensor<float, 2> W = xt::random::randn<float>({64, 32});
  const xt::xtensor<float, 2> G = xt::random::randn<float>({64, 32});
  W -= 0.02F * G / xt::sqrt(xt::sum(G * G));
  return W(0, 0) > 0 ? 0 : 1;
}
