// Times one step through xtensor and through the libtorch adapter, in turns. libtorch.py runs it.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>
#include <vector>

#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>
#include <sso/interop/torch.hpp>
#include <sso/sso.hpp>

namespace {

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

xt::xtensor<float, 2> to_xtensor(const at::Tensor& tensor) {
  auto copy = xt::xtensor<float, 2>::from_shape(
      {static_cast<std::size_t>(tensor.size(0)), static_cast<std::size_t>(tensor.size(1))});
  sso::assign(copy, sso::view<const float>(tensor));
  return copy;
}

// Both sides take the same steps, so each pair of times is for the same arithmetic.
std::vector<std::pair<double, double>> time_steps(const at::Tensor& weight,
                                                  const at::Tensor& momentum,
                                                  const at::Tensor& gradients, int steps) {
  const sso::optimizer<float> direct({});
  auto W = to_xtensor(weight);
  auto state = direct.init(W);
  state.momentum = to_xtensor(momentum);

  at::Tensor parameter = weight.clone();
  sso::torch_optimizer<> adapter({parameter});
  adapter.init();
  adapter.state_of(parameter)->state = state;

  std::vector<std::pair<double, double>> times(steps);
  for (int i = 0; i < steps; ++i) {
    parameter.mutable_grad() = gradients[i % gradients.size(0)].clone();
    const auto G = to_xtensor(parameter.grad());
    for (const bool through_xtensor : {i % 2 == 0, i % 2 != 0}) {
      if (through_xtensor) {
        times[i].first = seconds_of([&] { direct.step(W, G, state); });
      } else {
        times[i].second = seconds_of([&] { adapter.step(); });
      }
    }
  }
  return times;
}

}  // namespace

PYBIND11_MODULE(sso_libtorch_bench, module) { module.def("time_steps", &time_steps); }
