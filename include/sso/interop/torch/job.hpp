// A parameter as one call of the libtorch adapter sees it, and the checks across parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <sso/core/overlap.hpp>
#include <sso/interop/torch/options.hpp>
#include <sso/interop/torch/view.hpp>
#include <sso/model/parameter.hpp>
#include <sso/model/placement.hpp>

namespace sso::detail {

template <matrix_optimizer Rule>
struct torch_job {
  using value_type = typename Rule::value_type;

  std::size_t group = 0;
  std::size_t position = 0;
  at::Tensor parameter;
  const torch_options<Rule>* options = nullptr;
  torch_state<Rule>* held = nullptr;
  matrix_view<value_type> W = {};
  matrix_view<const value_type> G = {};

  // A parameter without state starts on a copy, which replaces it once no other can be refused.
  at::Tensor started = {};
  std::unique_ptr<torch_state<Rule>> new_state = {};

  [[nodiscard]] std::string name() const {
    return c10::str("parameter ", position, " of group ", group);
  }
  [[nodiscard]] double cost() const { return placement::matrix_cost(W.rows, W.cols); }

  /// Runs `action`, and puts this parameter's name before any error.
  void attempt(const auto& action) const {
    naming([&] { return name(); }, action);
  }

  void start_on_copy() {
    if (overlaps_itself(W))
      throw error("the weights overlap themselves, as an expanded tensor's do");
    started = parameter.detach().clone();
    const auto rule = options->rule();
    const auto copy = view<value_type>(started);
    new_state = std::make_unique<torch_state<Rule>>(
        parameter, options->keeps_norm ? rule.init(copy, keep_norm) : rule.init(copy));
    held = new_state.get();
  }

  /// Makes autograd refuse a graph that was recorded before the weights changed.
  void mark_changed() const { parameter.unsafeGetTensorImpl()->bump_version(); }
};

/// Parameters are stepped side by side, so none may share an element with another's weights.
template <class Job>
void require_disjoint(const std::vector<Job>& jobs) {
  for (const Job& one : jobs) {
    for (const Job& other : jobs) {
      if (&one == &other) continue;
      if (overlap(one.W, other.W)) {
        throw error(one.name() + " and " + other.name() + " share memory: register each once");
      }
      if (overlap(one.G, other.W)) {
        throw error("the gradient of " + one.name() + " shares memory with " + other.name());
      }
    }
  }
}

template <class Job>
void for_each_by_cost(std::vector<Job>& jobs, const auto& work) {
  std::ranges::sort(jobs, std::greater<>(), &Job::cost);
  scratch memory;
  const auto costs = memory.vector<double>(std::ssize(jobs));
  std::ranges::transform(jobs, costs.begin(), &Job::cost);
  placement::run(costs, [&](std::size_t i) { jobs[i].attempt([&] { work(jobs[i]); }); });
}

}  // namespace sso::detail
