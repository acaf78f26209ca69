// AdamW (Loshchilov and Hutter, arXiv 1711.05101), with the interface of sso::optimizer:
//   m ← β₁m + (1−β₁)G      v ← β₂v + (1−β₂)G²
//   W ← (1 − ηλ)W − η·(m / (1−β₁ᵗ)) / (√(v / (1−β₂ᵗ)) + ε)
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <sso/optimizer.hpp>

namespace sso {

// Apart from the rate, the defaults are those of the SSO paper's runs.
struct adamw_settings {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.95;
  double epsilon = 1e-8;
  double weight_decay = 0.1;

  template <class Visitor>
  void visit(Visitor&& f) {
    f("learning_rate", learning_rate);
    f("beta1", beta1);
    f("beta2", beta2);
    f("epsilon", epsilon);
    f("weight_decay", weight_decay);
  }
};

template <real T>
class adamw {
 public:
  using value_type = T;
  using settings_type = adamw_settings;
  static constexpr bool on_sphere = false;
  static constexpr bool elementwise = true;

  struct state_type {
    xt::xtensor<T, 2> exp_avg;
    xt::xtensor<T, 2> exp_avg_sq;
    std::uint64_t step = 0;

    template <class Visitor>
    void visit(Visitor&& f) {
      f("exp_avg", exp_avg);
      f("exp_avg_sq", exp_avg_sq);
      f("step", step);
    }

    void validate() const {
      if (std::ranges::any_of(exp_avg_sq.storage(), [](T square) { return square < 0; })) {
        throw error("exp_avg_sq holds a negative value");
      }
    }
  };

  explicit adamw(const adamw_settings& settings) : settings_(settings) { validate(); }

  adamw_settings& settings() { return settings_; }
  [[nodiscard]] const adamw_settings& settings() const { return settings_; }

  static std::vector<policy_name> describe() { return {{"rule", "adamw"}}; }

  void validate() const {
    const auto& [rate, beta1, beta2, epsilon, decay] = settings_;
    require_setting("learning_rate", rate, rate >= 0, "finite and not negative");
    require_setting("beta1", beta1, beta1 >= 0 && beta1 < 1, "in [0, 1)");
    require_setting("beta2", beta2, beta2 >= 0 && beta2 < 1, "in [0, 1)");
    require_setting("epsilon", epsilon, epsilon >= std::numeric_limits<T>::min(),
                    "finite and positive");
    require_setting("weight_decay", decay, decay >= 0, "finite and not negative");
  }

  [[nodiscard]] state_type make_state(index rows, index cols) const {
    return {zeros<T>(rows, cols), zeros<T>(rows, cols)};
  }

  template <viewable Weights>
  [[nodiscard]] state_type init(const Weights& W) const {
    return make_state(view(W).rows, view(W).cols);
  }

  // G counts as `gradient_scale`·G, so that clipping needs no copy of a large embedding's gradient.
  void check(matrix_view<T> W, matrix_view<const T> G, const state_type& state,
             double gradient_scale = 1) const {
    validate();
    const auto require_shape = [&](const std::string& name, extents shape) {
      if (shape == W.shape()) return;
      throw error(name + " is " + to_string(shape) + ", but W is " + to_string(W.shape()));
    };
    require_shape("G", G.shape());
    require_shape("the state", view(state.exp_avg).shape());
    require_shape("the state", view(state.exp_avg_sq).shape());
    if (overlaps_itself(W)) throw error("W's strides map two positions to one element");
    if (overlap(W, G)) throw error("W and G overlap in memory");
    detail::check_values<T>(W, "W", 1);
    const double largest = detail::check_values(G, "G", 1);
    if (gradient_scale * largest > std::sqrt(std::numeric_limits<T>::max()) / 2) {
      throw error("G is too large for AdamW, which squares it; clip the gradients");
    }
  }

  void apply(matrix_view<T> W, matrix_view<const T> G, state_type& state,
             double gradient_scale = 1) const {
    const auto& [rate, beta1, beta2, epsilon, decay] = settings_;
    const auto t = static_cast<double>(++state.step);
    const double mean_bias = 1 - std::pow(beta1, t);
    const double root_bias = std::sqrt(1 - std::pow(beta2, t));
    const auto m = view(state.exp_avg);
    const auto v = view(state.exp_avg_sq);
    const auto clipped = gradient_scale * G;
    assign(m, beta1 * m + (1 - beta1) * clipped);
    assign(v, beta2 * v + (1 - beta2) * square(clipped));
    assign(W, (1 - rate * decay) * W -
                  (rate / mean_bias) * quotient(m, sqrt(v) / root_bias + epsilon));
  }

  template <viewable Weights, viewable Gradient>
  void step(Weights&& W, const Gradient& G, state_type& state) const {
    check(view(W), view(G), state);
    apply(view(W), view(G), state);
  }

 private:
  adamw_settings settings_;
};

}  // namespace sso
