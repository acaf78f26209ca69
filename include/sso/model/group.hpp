// The group of one rule, with that rule's own settings.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sso/model/any_group.hpp>
#include <sso/model/parameter.hpp>

namespace sso {

template <class Rule>
class group final : public any_group<typename Rule::value_type> {
  using T = Rule::value_type;
  using state_pointer = any_group<T>::state_pointer;
  static constexpr bool is_elementwise = requires { requires Rule::elementwise; };

 public:
  group(std::string name, const Rule& rule)
      : any_group<T>(std::move(name)), rule_(rule), scheduled_(rule) {}

  // The rate here is the peak, which the schedule multiplies.
  auto& settings() { return rule_.settings(); }
  [[nodiscard]] const auto& settings() const { return rule_.settings(); }

  [[nodiscard]] bool elementwise() const override { return is_elementwise; }
  [[nodiscard]] bool on_sphere() const override { return Rule::on_sphere; }

  [[nodiscard]] std::string policies() const override {
    return detail::policies_text<Rule>(" = ", "; ");
  }

  [[nodiscard]] setting_map named_settings() const override {
    setting_map named;
    auto copy = settings();
    copy.visit([&](std::string_view name, auto value) { named.emplace(name, value); });
    return named;
  }

  void validate(const setting_map& named) const override { with(named).validate(); }
  void restore(const setting_map& named) override { settings() = with(named).settings(); }

  [[nodiscard]] state_pointer make_state(index rows, index cols) const override {
    return std::make_unique<held_state>(rule_.make_state(rows, cols));
  }

  [[nodiscard]] state_pointer init(matrix_view<T> W, [[maybe_unused]] bool keep) const override {
    if constexpr (is_elementwise) {
      return make_state(W.rows, W.cols);
    } else {
      return std::make_unique<held_state>(keep ? rule_.init(W, keep_norm) : rule_.init(W));
    }
  }

  void retract([[maybe_unused]] matrix_view<T> W,
               [[maybe_unused]] any_state<T>& state) const override {
    if constexpr (Rule::on_sphere) rule_.retract(W, static_cast<held_state&>(state).value);
  }

  void begin_step(double rate_factor) override {
    rule_.validate();
    scheduled_.settings() = settings();
    scheduled_.settings().learning_rate *= rate_factor;
  }

  void check(matrix_view<T> W, matrix_view<const T> G, const any_state<T>& state,
             [[maybe_unused]] double gradient_scale) const override {
    const auto& own = static_cast<const held_state&>(state).value;
    if constexpr (is_elementwise) {
      scheduled_.check(W, G, own, gradient_scale);
    } else {
      scheduled_.check(W, G, own);
    }
  }

  report apply(matrix_view<T> W, matrix_view<const T> G, any_state<T>& state,
               double gradient_scale) const override {
    auto& own = static_cast<held_state&>(state).value;
    if constexpr (is_elementwise) {
      scheduled_.apply(W, G, own, gradient_scale);
      return {};
    } else {
      if (gradient_scale == 1) return scheduled_.apply(W, G, own);
      scratch memory;
      return scheduled_.apply(W, evaluated<T>(gradient_scale * G, memory).as_const(), own);
    }
  }

 private:
  struct held_state final : any_state<T> {
    Rule::state_type value;

    explicit held_state(Rule::state_type state) : value(std::move(state)) {}

    std::vector<state_field<T>> fields() override {
      std::vector<state_field<T>> all;
      value.visit(
          [&](std::string_view name, auto& field) { all.push_back({std::string(name), &field}); });
      return all;
    }

    [[nodiscard]] double radius() const override {
      if constexpr (Rule::on_sphere) return value.radius;
      return 0;
    }

    void validate() const override {
      if constexpr (Rule::on_sphere) {
        if (value.radius <= 0) throw error("the radius is not positive");
      }
      if constexpr (requires { value.validate(); }) value.validate();
    }
  };

  [[nodiscard]] Rule with(const setting_map& named) const {
    Rule rule = rule_;
    rule.settings().visit([&]<class Value>(std::string_view name, Value& value) {
      value = static_cast<Value>(named.at(std::string(name)));
    });
    return rule;
  }

  Rule rule_;
  Rule scheduled_;
};

}  // namespace sso
