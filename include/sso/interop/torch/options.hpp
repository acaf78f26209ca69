// What libtorch keeps for each parameter group, and for each parameter.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>
#include <variant>

#include <torch/optim/optimizer.h>
#include <sso/core/error.hpp>
#include <sso/interop/torch/fields.hpp>
#include <sso/optimizer.hpp>

namespace sso {

template <class Rule>
concept matrix_optimizer = requires(const Rule& optimizer) {
  typename Rule::settings_type;
  { optimizer.make_state(index{}, index{}) } -> std::same_as<typename Rule::state_type>;
};

/// A group's settings. With `keep_norm`, its parameters keep the norms that they come with.
template <matrix_optimizer Rule>
struct torch_options : torch::optim::OptimizerCloneableOptions<torch_options<Rule>> {
  using settings_type = typename Rule::settings_type;

  explicit torch_options(const settings_type& initial = {}) : settings(initial) {}
  torch_options(const settings_type& initial, keep_norm_t) : settings(initial), keeps_norm(true) {}

  static torch_options from_fields(torch_fields fields) {
    const auto keep = fields.extract("keep_norm");
    if (!keep || !std::holds_alternative<std::int64_t>(keep.mapped())) {
      throw error("'keep_norm' must be true or false");
    }
    torch_options options(detail::with_fields(settings_type{}, std::move(fields)));
    options.keeps_norm = std::get<std::int64_t>(keep.mapped()) != 0;
    options.rule().validate();
    return options;
  }

  [[nodiscard]] torch_fields fields() const {
    torch_fields result = detail::to_fields(settings);
    result["keep_norm"] = std::int64_t{keeps_norm};
    return result;
  }

  [[nodiscard]] Rule rule() const { return Rule(settings); }
  [[nodiscard]] double get_lr() const override { return settings.learning_rate; }
  void set_lr(double rate) override { settings.learning_rate = rate; }

  settings_type settings;
  bool keeps_norm = false;
};

template <matrix_optimizer Rule>
struct torch_state : torch::optim::OptimizerCloneableParamState<torch_state<Rule>> {
  torch_state(at::Tensor owner, typename Rule::state_type initial)
      : parameter(std::move(owner)), state(std::move(initial)) {}

  at::Tensor parameter;  // Held, because its address is this state's key.
  typename Rule::state_type state;
  report last_report;
};

}  // namespace sso
