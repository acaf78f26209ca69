// The libtorch adapter's tests. test_adapter.py builds this as a module and calls each of them.
#include <cmath>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include <ATen/ATen.h>
#include <torch/optim/schedulers/step_lr.h>
#include <torch/optim/sgd.h>
#include <torch/serialize.h>
#include <sso/interop/torch.hpp>
#include <sso/sso.hpp>
// Last, so that the headers above are shown to do without Python's.
#include <pybind11/pybind11.h>

namespace {

using adapter = sso::torch_optimizer<>;
using tensors = std::vector<at::Tensor>;

tensors random_matrices(int seed) {
  at::manual_seed(seed);
  return {at::randn({12, 7}), at::randn({5, 9})};
}

void step(torch::optim::Optimizer& optimizer, tensors& weights, int seed) {
  const tensors gradients = random_matrices(seed);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i].mutable_grad() = gradients[i];
  optimizer.step();
}

double norm_of(const at::Tensor& matrix) { return at::linalg_svdvals(matrix)[0].item<double>(); }

void require_error(const std::string& cause, const auto& action) {
  try {
    action();
  } catch (const sso::error& failure) {
    TORCH_CHECK(std::string(failure.what()).find(cause) != std::string::npos, failure.what());
    return;
  }
  TORCH_CHECK(false, "no error about ", cause);
}

void transfer(const torch::optim::Optimizer& from, adapter& to) {
  std::stringstream stream;
  torch::save(from, stream);
  torch::load(to, stream);
}

void steps_as_the_library_does() {
  tensors weights = random_matrices(0);
  const tensors expected = random_matrices(0);
  adapter optimizer(weights, {.learning_rate = 0.1});
  const sso::optimizer<float> direct({.learning_rate = 0.1});
  auto state = direct.init(sso::view<float>(expected[0]));
  for (int seed = 1; seed < 4; ++seed) {
    step(optimizer, weights, seed);
    direct.step(sso::view<float>(expected[0]), sso::view<const float>(weights[0].grad()), state);
  }
  TORCH_CHECK(at::allclose(weights[0], expected[0], 0, 1e-5));
  TORCH_CHECK(optimizer.state_of(weights[0])->state.step == 3);
}

void follows_step_lr() {
  tensors weights = random_matrices(0);
  adapter optimizer(weights, {.learning_rate = 0.08});
  torch::optim::StepLR schedule(optimizer, 1, 0.5);
  optimizer.init();
  for (int seed = 1; seed < 4; ++seed) {
    optimizer.retract();
    const at::Tensor before = weights[0].clone();
    const double rate = optimizer.param_groups()[0].options().get_lr();
    step(optimizer, weights, seed);
    TORCH_CHECK(std::abs(norm_of(weights[0] - before) / (rate * norm_of(before)) - 1) < 0.02);
    schedule.step();
  }
  TORCH_CHECK(optimizer.param_groups()[0].options().get_lr() <= 0.02);
}

void groups_have_their_own_options() {
  const tensors weights = random_matrices(0);
  const at::Tensor pretrained = weights[1].clone();
  const adapter::settings_type wide{.retraction = {.radius_scale = 2}};
  adapter optimizer({{{weights[0]}, std::make_unique<adapter::options_type>(wide)},
                     torch::optim::OptimizerParamGroup({weights[1]})},
                    adapter::options_type({}, sso::keep_norm));
  optimizer.init();
  TORCH_CHECK(std::abs(norm_of(weights[0]) - (2 * std::sqrt(12.0 / 7))) < 1e-3);
  TORCH_CHECK(at::equal(weights[1], pretrained));

  optimizer.param_groups()[0].set_options(std::make_unique<torch::optim::SGDOptions>(0.1));
  require_error("options", [&] { optimizer.step(); });
}

void resumes_bit_for_bit() {
  for (const int steps_before : {0, 2}) {
    tensors weights = random_matrices(0);
    adapter first(weights, {.learning_rate = 0.05, .momentum = {.beta = 0.5}});
    for (int i = 0; i < steps_before; ++i) step(first, weights, 1 + i);
    tensors copies{weights[0].clone(), weights[1].clone()};
    adapter second(copies);
    transfer(first, second);
    for (const int seed : {8, 9}) {
      step(first, weights, seed);
      step(second, copies, seed);
    }
    TORCH_CHECK(at::equal(weights[0], copies[0]) && at::equal(weights[1], copies[1]));
  }
}

void refuses_another_optimizers_archive() {
  tensors weights = random_matrices(0);
  adapter source(weights, {.learning_rate = 0.5});
  step(source, weights, 1);

  adapter other_shape({weights[0], at::ones({9, 5})});
  require_error("parameter 1 of group 0", [&] { transfer(source, other_shape); });
  TORCH_CHECK(other_shape.state().empty());
  TORCH_CHECK(other_shape.param_groups()[0].options().get_lr() == 0.02);

  adapter fewer({weights[0]});
  require_error("saved with 2 parameters", [&] { transfer(source, fewer); });
  require_error("holds no sso", [&] { transfer(torch::optim::SGD(weights, 1), source); });

  sso::torch_snapshot snapshot = source.snapshot();
  snapshot.policies += ", scale=another";
  require_error("saved policies", [&] { source.restore(snapshot); });
  snapshot.format = 2;
  require_error("format 2", [&] { source.restore(snapshot); });
}

void closure_records_gradients() {
  at::Tensor weight = random_matrices(0)[0].requires_grad_();
  adapter optimizer({weight});
  const c10::AutoGradMode recording(false);
  const at::Tensor loss = optimizer.step([&] {
    at::Tensor sum = weight.sum();
    sum.backward();
    return sum;
  });
  TORCH_CHECK(loss.defined() && optimizer.state_of(weight)->state.step == 1);
}

// The file holds one step at the rate 0.05, with beta 0.5, of a 3x2 matrix whose gradient was 1.
void reads_format_1(const std::string& path) {
  const at::Tensor weight = at::ones({3, 2});
  adapter optimizer({weight});
  torch::load(optimizer, path);
  const auto& state = optimizer.state_of(weight)->state;
  TORCH_CHECK(optimizer.param_groups()[0].options().get_lr() == 0.05);
  TORCH_CHECK(state.step == 1 && state.momentum(2, 1) == 0.5F);
}

}  // namespace

PYBIND11_MODULE(sso_adapter_test, module) {
  module.def("steps_as_the_library_does", &steps_as_the_library_does)
      .def("follows_step_lr", &follows_step_lr)
      .def("groups_have_their_own_options", &groups_have_their_own_options)
      .def("resumes_bit_for_bit", &resumes_bit_for_bit)
      .def("refuses_another_optimizers_archive", &refuses_another_optimizers_archive)
      .def("closure_records_gradients", &closure_records_gradients,
           pybind11::call_guard<pybind11::gil_scoped_release>())
      .def("reads_format_1", &reads_format_1);
}
