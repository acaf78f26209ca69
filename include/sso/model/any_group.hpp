// A group is one rule, such as a sphere variant or AdamW, with its settings. The model sees groups
// through `any_group`, so it is compiled once for a scalar type, whatever the rules.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <sso/model/schedule.hpp>
#include <sso/optimizer.hpp>

namespace sso {

template <class Rule, class T>
concept update_rule =
    std::same_as<typename Rule::value_type, T> &&
    requires(const Rule rule, matrix_view<T> W, matrix_view<const T> G, Rule::state_type state) {
      state = rule.make_state(W.rows, W.cols);
      rule.check(W, G, state);
      rule.apply(W, G, state);
    };

template <class T>
struct state_field {
  std::string name;
  std::variant<xt::xtensor<T, 1>*, xt::xtensor<T, 2>*, double*, std::uint64_t*> value;
};

template <class T>
struct any_state {
  virtual ~any_state() = default;
  virtual std::vector<state_field<T>> fields() = 0;
  [[nodiscard]] virtual double radius() const = 0;  // 0 off the sphere
  virtual void validate() const = 0;                // for a state that came from a file
};

using setting_map = std::map<std::string, double>;

template <class T>
class any_group {
 public:
  using state_pointer = std::unique_ptr<any_state<T>>;

  sso::schedule schedule;  // takes the place of the model's, where it is set

  explicit any_group(std::string name) : name_(std::move(name)) {}
  virtual ~any_group() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] virtual bool elementwise() const = 0;
  [[nodiscard]] virtual bool on_sphere() const = 0;
  [[nodiscard]] virtual std::string policies() const = 0;

  [[nodiscard]] virtual setting_map named_settings() const = 0;
  virtual void validate(const setting_map& settings) const = 0;
  virtual void restore(const setting_map& settings) = 0;

  [[nodiscard]] virtual state_pointer make_state(index rows, index cols) const = 0;
  [[nodiscard]] virtual state_pointer init(matrix_view<T> W, bool keep) const = 0;
  virtual void retract(matrix_view<T> W, any_state<T>& state) const = 0;

  // `check` and `apply` use the settings as they were at the last `begin_step`.
  virtual void begin_step(double rate_factor) = 0;
  virtual void check(matrix_view<T> W, matrix_view<const T> G, const any_state<T>& state,
                     double gradient_scale) const = 0;
  virtual report apply(matrix_view<T> W, matrix_view<const T> G, any_state<T>& state,
                       double gradient_scale) const = 0;

 private:
  std::string name_;
};

}  // namespace sso
