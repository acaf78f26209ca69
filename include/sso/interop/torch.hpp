// Any sso::optimizer as a torch::optim::Optimizer, stepping CPU tensors in place.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <c10/core/GradMode.h>
#include <torch/optim/optimizer.h>
#include <sso/interop/torch/job.hpp>
#include <sso/interop/torch/snapshot.hpp>
#include <sso/presets.hpp>

namespace sso {

/// A parameter goes onto its sphere at `init` or at its first step, not at construction, so that
/// a checkpoint loaded in any order leaves the weights as they were saved.
template <matrix_optimizer Rule = optimizer<float>>
class torch_optimizer : public torch::optim::Optimizer {
 public:
  using value_type = typename Rule::value_type;
  using settings_type = typename Rule::settings_type;
  using options_type = torch_options<Rule>;
  using param_state_type = torch_state<Rule>;

  explicit torch_optimizer(const std::vector<torch::optim::OptimizerParamGroup>& groups,
                           const options_type& defaults = options_type())
      : torch::optim::Optimizer(std::vector<torch::optim::OptimizerParamGroup>(),
                                std::make_unique<options_type>(defaults)) {
    for (const auto& group : groups) add_param_group(group);
    validate();
  }
  explicit torch_optimizer(std::vector<at::Tensor> parameters, const settings_type& settings = {})
      : torch_optimizer(one_group(std::move(parameters)), options_type(settings)) {}
  torch_optimizer(std::vector<at::Tensor> parameters, const settings_type& settings, keep_norm_t)
      : torch_optimizer(one_group(std::move(parameters)), options_type(settings, keep_norm)) {}

  /// Hides libtorch's, which replaces options of a type that it does not know by the defaults.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  void add_param_group(const torch::optim::OptimizerParamGroup& group) {
    auto options =
        group.has_options() ? std::make_unique<options_type>(options_of(group)) : nullptr;
    torch::optim::Optimizer::add_param_group(torch::optim::OptimizerParamGroup(group.params()));
    if (options) param_groups_.back().set_options(std::move(options));
  }

  /// Throws if a setting is out of range, or if a parameter can never be stepped.
  void validate() const { detail::require_disjoint(jobs()); }

  /// Puts on its sphere each parameter that has no state yet.
  void init() {
    auto all = jobs();
    detail::require_disjoint(all);
    start_on_copies(all);
    commit_copies(all);
  }

  /// Skips parameters without a gradient. If one is refused, none moves.
  at::Tensor step(LossClosure closure = nullptr) override {
    at::Tensor loss;
    if (closure) {
      const c10::AutoGradMode recording(true);
      loss = closure();
    }
    auto active = jobs();
    std::erase_if(active, [](const job& one) { return !one.parameter.grad().defined(); });
    for (job& one : active) {
      one.attempt([&] { one.G = view<const value_type>(one.parameter.grad(), "the gradient"); });
    }
    detail::require_disjoint(active);
    start_on_copies(active);
    detail::for_each_by_cost(
        active, [](job& one) { one.options->rule().check(one.W, one.G, one.held->state); });
    commit_copies(active);
    detail::for_each_by_cost(active, [](job& one) {
      one.held->last_report = one.options->rule().apply(one.W, one.G, one.held->state);
    });
    for (const job& one : active) one.mark_changed();
    return loss;
  }

  /// Puts each parameter that has state exactly on its sphere, for export.
  void retract() {
    for (const job& one : jobs()) {
      if (one.held == nullptr) continue;
      one.attempt([&] { one.options->rule().retract(one.W, one.held->state); });
      one.mark_changed();
    }
  }

  /// A parameter's state and last report; null before its `init` or first step.
  [[nodiscard]] param_state_type* state_of(const at::Tensor& parameter) const {
    const auto found = state_.find(parameter.unsafeGetTensorImpl());
    return found == state_.end() ? nullptr : dynamic_cast<param_state_type*>(found->second.get());
  }

  [[nodiscard]] torch_snapshot snapshot() const {
    torch_snapshot saved;
    saved.policies = detail::policies_of<Rule>();
    for (const auto& group : param_groups_) {
      saved.groups.push_back({.options = options_of(group).fields(), .states = {}});
    }
    for (const job& one : jobs()) {
      saved.groups[one.group].states.push_back(one.held ? detail::to_fields(one.held->state)
                                                        : torch_fields());
    }
    return saved;
  }

  /// Replaces every group's options and every parameter's state, or throws and replaces none.
  void restore(const torch_snapshot& saved) {
    saved.require_fit(detail::policies_of<Rule>(), param_groups_);
    std::vector<std::unique_ptr<options_type>> options;
    options.reserve(saved.groups.size());
    for (const auto& group : saved.groups) {
      options.push_back(std::make_unique<options_type>(options_type::from_fields(group.options)));
    }
    decltype(state_) states;
    for (const job& one : jobs()) {
      const torch_fields& fields = saved.groups[one.group].states[one.position];
      if (fields.empty()) continue;
      one.attempt([&] {
        auto blank = options[one.group]->rule().make_state(one.W.rows, one.W.cols);
        states[one.parameter.unsafeGetTensorImpl()] = std::make_unique<param_state_type>(
            one.parameter, detail::with_fields(std::move(blank), fields));
      });
    }
    for (std::size_t i = 0; i < options.size(); ++i) {
      param_groups_[i].set_options(std::move(options[i]));
    }
    state_ = std::move(states);
  }

  void save(torch::serialize::OutputArchive& archive) const override { snapshot().write(archive); }
  void load(torch::serialize::InputArchive& archive) override {
    restore(torch_snapshot::read(archive));
  }

 private:
  using job = detail::torch_job<Rule>;

  static std::vector<torch::optim::OptimizerParamGroup> one_group(std::vector<at::Tensor> all) {
    return {torch::optim::OptimizerParamGroup(std::move(all))};
  }

  static const options_type& options_of(const torch::optim::OptimizerParamGroup& group) {
    const auto* options = dynamic_cast<const options_type*>(&group.options());
    if (options == nullptr) throw error("a group's options are not this optimizer's options_type");
    return *options;
  }

  [[nodiscard]] std::vector<job> jobs() const {
    std::vector<job> all;
    for (std::size_t group = 0; group < param_groups_.size(); ++group) {
      const options_type& options = options_of(param_groups_[group]);
      options.rule().validate();
      std::size_t position = 0;
      for (const at::Tensor& parameter : param_groups_[group].params()) {
        job& one =
            all.emplace_back(job{group, position++, parameter, &options, state_of(parameter)});
        one.attempt([&] { one.W = view<value_type>(parameter, "the weight"); });
      }
    }
    return all;
  }

  static void start_on_copies(std::vector<job>& all) {
    for (job& one : all) {
      if (one.held == nullptr) one.attempt([&] { one.start_on_copy(); });
    }
  }

  void commit_copies(std::vector<job>& all) {
    const c10::AutoGradMode recording(false);
    for (job& one : all) {
      if (!one.new_state) continue;
      one.parameter.copy_(one.started);
      state_[one.parameter.unsafeGetTensorImpl()] = std::move(one.new_state);
    }
  }
};

}  // namespace sso
