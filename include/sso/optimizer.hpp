#pragma once

#include <algorithm>
#include <type_traits>

#include <sso/optimizer/base.hpp>

namespace sso {

/// The Spectral Sphere Optimizer of Xie et al., arXiv 2601.08393, for one matrix at a time.
/// Policies come in any order, and a role that is left out takes its default.
template <class Scalar, class... Policies>
class optimizer : public detail::optimizer_base<Scalar, detail::composition<Scalar, Policies...>> {
  using Roles = detail::composition<Scalar, Policies...>;
  using base = detail::optimizer_base<Scalar, Roles>;
  using T = typename Roles::scalar;

 public:
  using typename base::settings_type;
  using typename base::state_type;

  explicit optimizer(const settings_type& settings) : base(settings) {}

  /// Checks the input, then moves W in place. If it throws, nothing has changed.
  template <matrix_operand Weight, matrix_operand Gradient>
  report step(Weight&& W, Gradient&& G, state_type& state) const {
    return on_views(W, G, state, true);
  }

  /// The step, for input that `check` has passed.
  template <matrix_operand Weight, matrix_operand Gradient>
  report apply(Weight&& W, Gradient&& G, state_type& state) const {
    return on_views(W, G, state, false);
  }

 private:
  template <element Precision>
  report seven_lines(matrix_view<T> W, matrix_view<const T> G, state_type& state,
                     scratch& memory) const {
    using momentum = typename Roles::momentum;
    using triplet = typename Roles::triplet;
    using retraction = typename Roles::retraction;
    using root = typename Roles::root;
    using projection = typename Roles::projection;
    using scale = typename Roles::scale;
    const auto& set = this->settings();
    auto& own = state.policies;
    const double eta = set.learning_rate;
    const auto as = [&]<class P>(std::type_identity<P>, const auto& settings, auto& policy_state) {
      return context<P, T>{settings, policy_state, memory, eta, state.radius, state.step};
    };
    const auto u = view(state.u);
    const auto v = view(state.v);
    const auto theta = outer(u, v);

    // 1. M <- beta M + (1 - beta) G
    const auto M =
        momentum::direction(view(state.momentum), G, as(tag<momentum>, set.momentum, own.momentum));
    // 3. (sigma, u, v) = the top singular triplet of W
    const auto top = find_triplet<triplet, T>(W, u, v, as(tag<triplet>, set.triplet, own.triplet));
    // 4. W <- W R / sigma
    const auto sphere = as(tag<retraction>, set.retraction, own.retraction);
    const auto retracted = retraction::before(W, top.sigma, sphere);
    // 2. M <- M / |M|_F
    const bool unconstrained = top.sigma == 0;
    detail::problem_of<Roles, Precision> problem(
        M, u, v, {set.normalization, set.msign},
        {projection::reach, top.vector_error, unconstrained || keeps_normal_part<root>}, memory);
    // 5. lambda = the root of h(lambda) = <Theta, msign(M + lambda Theta)>
    const auto found = unconstrained || !problem.has_direction()
                           ? problem.trivial_solution()
                           : root::solve(problem, as(tag<root>, set.root, own.root));
    // 6. Phi = msign(M + lambda Theta)
    const auto phi = projection::apply(found.phi(theta), found.h, theta,
                                       as(tag<projection>, set.projection, own.projection));
    // 7. W <- W - eta R Phi
    assign(W, retracted - eta * scale::apply(phi, as(tag<scale>, set.scale, own.scale)));
    if constexpr (requires { retraction::after(W, sphere); }) retraction::after(W, sphere);

    ++state.step;
    return {top.sigma, found.lambda, found.residual, problem.msign_calls(),
            top.converged ? found.status : status::out_of_iterations};
  }

  template <class P>
  static constexpr std::type_identity<P> tag{};

  report on_views(auto& weight, auto& gradient, state_type& state, bool check) const {
    return detail::with_matrix<T, Scalar>(weight, "W", [&](matrix_view<T> W) {
      return detail::with_matrix<const T, Scalar>(gradient, "G", [&](matrix_view<const T> G) {
        if (check) this->check_views(W, G, state);
        return on_packed(W, G, state);
      });
    });
  }

  report on_packed(matrix_view<T> W, matrix_view<const T> G, state_type& state) const {
    scratch memory;
    const auto packed = detail::packed(W, memory);
    G = detail::by_rows(G, memory);
    using P = typename Roles::precision::type;
    const report result = std::min(W.rows, W.cols) < shortest_side_in_bfloat16
                              ? seven_lines<arithmetic_t<P>>(packed, G, state, memory)
                              : seven_lines<P>(packed, G, state, memory);
    if (packed.data != W.data) assign(W, packed);
    return result;
  }
};

}  // namespace sso
