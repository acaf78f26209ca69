#pragma once

#include <utility>
#include <vector>

#include <sso/optimizer/checks.hpp>
#include <sso/optimizer/composition.hpp>
#include <sso/optimizer/fields.hpp>
#include <sso/optimizer/operand.hpp>
#include <sso/triplet/top_triplet.hpp>

namespace sso {

/// For `init`: leave W as it is, and take its norm as the radius.
inline constexpr struct keep_norm_t {
} keep_norm;

namespace detail {

/// All of an optimizer but its step: settings, checks, and the way onto the sphere.
template <class Given, class Roles>
class optimizer_base {
  using T = typename Roles::scalar;
  using retraction = typename Roles::retraction;

 public:
  using value_type = T;
  using roles = Roles;
  using settings_type = optimizer_settings<Roles>;
  using state_type = optimizer_state<Roles>;
  static constexpr bool on_sphere = keeps_a_sphere<retraction>;

  explicit optimizer_base(const settings_type& chosen) : settings_(chosen) { validate(); }

  [[nodiscard]] settings_type& settings() { return settings_; }
  [[nodiscard]] const settings_type& settings() const { return settings_; }
  void validate() const { settings_.validate(); }

  /// The policy of each role, by name.
  static std::vector<policy_name> describe() { return detail::describe<Roles>(); }

  /// A state to load into.
  [[nodiscard]] state_type make_state(index rows, index cols) const {
    validate();
    check_shape({rows, cols});
    return state_type::zeroed(rows, cols, retraction::radius({rows, cols}, settings_.retraction));
  }

  /// W <- R W / |W|_2
  template <matrix_operand Weight>
  state_type init(Weight&& W) const {
    return with_matrix<T, Given>(W, "W", [&](matrix_view<T> matrix) {
      auto state = first_state(matrix);
      const double size = measure(matrix, view(state.u), view(state.v));
      if constexpr (on_sphere) assign(matrix, rescaled(matrix, size, state.radius));
      return state;
    });
  }

  template <matrix_operand Weight>
  state_type init(Weight&& W, keep_norm_t /*keep*/) const {
    return with_matrix<const T, Given>(W, "W", [&](matrix_view<const T> matrix) {
      auto state = first_state(matrix);
      const double size = measure(matrix, view(state.u), view(state.v));
      if constexpr (on_sphere) state.radius = size;
      return state;
    });
  }

  /// Puts W exactly on its sphere, from which a step leaves it by up to the update's norm.
  /// Returns the norm that it had, or 0 where the policies keep no sphere.
  template <matrix_operand Weight>
  double retract(Weight&& W, const state_type& state) const {
    return with_matrix<T, Given>(W, "W", [&](matrix_view<T> matrix) {
      check_state<T>(matrix, state);
      check_weight<T>(matrix, on_sphere);
      auto u = zeros<T>(matrix.rows);
      auto v = zeros<T>(matrix.cols);
      const double size = measure(matrix, view(u), view(v));
      if constexpr (on_sphere) assign(matrix, rescaled(matrix, size, state.radius));
      return size;
    });
  }

  /// Throws if `apply` could not take this input. It changes nothing.
  template <matrix_operand Weight, matrix_operand Gradient>
  void check(Weight&& W, Gradient&& G, const state_type& state) const {
    with_matrix<const T, Given>(W, "W", [&](matrix_view<const T> weight) {
      return with_matrix<const T, Given>(G, "G", [&](matrix_view<const T> gradient) {
        check_views(weight, gradient, state);
        return true;
      });
    });
  }

 protected:
  void check_views(matrix_view<const T> W, matrix_view<const T> G, const state_type& state) const {
    validate();
    check_weight(W, on_sphere);
    check_gradient(W, G, view(state.momentum));
    check_state(W, state);
  }

 private:
  [[nodiscard]] state_type first_state(matrix_view<const T> W) const {
    check_weight(W, on_sphere);
    return make_state(W.rows, W.cols);
  }

  /// W's size in the sphere's norm. u and v, which hold zeros, become its top singular vectors.
  static double measure(matrix_view<const T> W, matrix_view<T> u, matrix_view<T> v) {
    double size = 0;
    if constexpr (!std::same_as<typename Roles::triplet, no_triplet>) {
      size = find_triplet_alone<thorough_lanczos>(W, u, v).sigma;
    }
    if constexpr (has_own_norm<retraction, T>) return retraction::norm(W);
    return on_sphere ? size : 0;
  }

  settings_type settings_;
};

}  // namespace detail
}  // namespace sso
