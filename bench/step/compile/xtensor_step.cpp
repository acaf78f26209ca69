// A baseline for compile time: a normalised momentum step in xtensor alone.
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>

void step(xt::xtensor<float, 2>& W, xt::xtensor<float, 2>& M, const xt::xtensor<float, 2>& G) {
  M = 0.9F * M + 0.1F * G;
  W -= 0.02F * M / xt::sqrt(xt::sum(M * M));
}
