#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <sso/core/policy.hpp>
#include <sso/momentum/ema.hpp>
#include <sso/msign/default_msign.hpp>
#include <sso/normalization/frobenius.hpp>
#include <sso/projection/projection.hpp>
#include <sso/retraction/hard.hpp>
#include <sso/root/krylov.hpp>
#include <sso/scale/mup.hpp>
#include <sso/triplet/lanczos.hpp>

// From a list of policies to one for each role. A misuse gives one error: only the first fault is
// reported, and the defaults stand in for the rest of the compilation.
namespace sso::detail {

template <real T, class... Policies>
struct roles {
  using scalar = T;
  using momentum = policy_for<role::momentum, ema, Policies...>;
  using normalization = policy_for<role::normalization, frobenius, Policies...>;
  using triplet = policy_for<role::triplet, sso::lanczos<>, Policies...>;
  using retraction = policy_for<role::retraction, hard_retraction, Policies...>;
  using root = policy_for<role::root, krylov<>, Policies...>;
  using msign = policy_for<role::msign, default_msign, Policies...>;
  using precision = policy_for<role::precision, msign_precision<T>, Policies...>;
  using projection = policy_for<role::projection, final_projection, Policies...>;
  using scale = policy_for<role::scale, mup_scale, Policies...>;
};

template <class Roles, class P = typename Roles::precision::type>
using problem_of = tangent_problem<typename Roles::scalar, P,
                                   polar_map<typename Roles::normalization, typename Roles::msign>>;

/// Settings and state must list their fields, or a checkpoint would lose them.
template <class Fields>
concept visitable = std::is_empty_v<Fields> || requires(Fields& fields) {
  fields.visit([](const auto& /*name*/, auto& /*field*/) {});
};

template <class P, class T>
concept lists_its_fields = visitable<sso::settings_of<P>> && visitable<sso::state_of<P, T>>;

/// Fails with the first requirement that the policies miss.
template <class Roles, class... Policies>
constexpr bool meet_their_concepts() {
  using T = typename Roles::scalar;
  using P = typename Roles::precision::type;
  using theta = decltype(outer(matrix_view<T>{}, matrix_view<T>{}));
  using phi = decltype(solution<P>{}.phi(std::declval<theta>()));
  using projection = typename Roles::projection;
  using retraction = typename Roles::retraction;
  constexpr bool never = sizeof(T) == 0;

  if constexpr (!momentum_policy<typename Roles::momentum, T>) {
    static_assert(never,
                  "sso: a momentum policy needs direction(M, G, step), giving an expression");
  } else if constexpr (!normalization_policy<typename Roles::normalization, P>) {
    static_assert(never, "sso: a normalization policy needs bound(Z), giving a number");
  } else if constexpr (!triplet_policy<typename Roles::triplet, T>) {
    static_assert(never, "sso: a triplet policy needs find(W, u, v, step), giving a top_value");
  } else if constexpr (!retraction_policy<retraction, T>) {
    static_assert(never,
                  "sso: a retraction policy needs radius(shape, settings), giving a number, and "
                  "before(W, sigma, step), giving an expression");
  } else if constexpr (!msign_policy<typename Roles::msign, double> &&
                       !msign_policy<typename Roles::msign, float>) {
    static_assert(never, "sso: an msign policy needs apply(X), for an sso::iterate X");
  } else if constexpr (!msign_policy<typename Roles::msign, P> ||
                       !msign_policy<typename Roles::msign, arithmetic_t<P>>) {
    static_assert(never,
                  "sso: this msign needs a wider msign_precision: LAPACK has no bfloat16, "
                  "gram_form is stable for 2 rows in bfloat16 and 3 in float, and a very steep "
                  "zolo_pd needs double");
  } else if constexpr (!root_policy<typename Roles::root, T, problem_of<Roles>>) {
    static_assert(never, "sso: a root policy needs solve(problem, step), giving a solution");
  } else if constexpr (!projection_policy<projection, T, phi, theta>) {
    static_assert(never, "sso: a projection policy needs reach and apply(Phi, h, Theta, step)");
  } else if constexpr (!scale_policy<typename Roles::scale, T,
                                     decltype(projection::apply(
                                         std::declval<const phi&>(), 0.0,
                                         std::declval<const theta&>(),
                                         std::declval<const context<projection, T>&>()))>) {
    static_assert(never, "sso: a scale policy needs apply(Phi, step), giving an expression");
  } else if constexpr (!(lists_its_fields<Policies, T> && ...)) {
    static_assert(never, "sso: a policy's settings and state need visit(f), naming each field");
  } else if constexpr (!std::is_empty_v<sso::state_of<typename Roles::msign, T>> ||
                       !std::is_empty_v<sso::state_of<typename Roles::normalization, T>>) {
    static_assert(never, "sso: msign and normalization run many times a step, and keep no state");
  } else if constexpr (std::same_as<typename Roles::triplet, no_triplet> &&
                       keeps_a_sphere<retraction> && !has_own_norm<retraction, T>) {
    static_assert(never, "sso: a spectral sphere needs sigma, which no_triplet does not give");
  } else {
    return true;
  }
  return false;
}

template <class T, class... Policies>
constexpr bool can_be_composed() {
  constexpr bool never = sizeof(T) == 0;
  if constexpr (!real<T>) {
    static_assert(never,
                  "sso: weights must be float or double. Small updates round away in half "
                  "precision: keep float master weights, and use msign_precision<bfloat16>");
  } else if constexpr (!(policy<Policies> && ...)) {
    static_assert(never, "sso: this type is no policy: it lacks `using role = sso::role::...`");
  } else if constexpr ((role_is_shared<Policies, Policies...> || ...)) {
    static_assert(never, "sso: two policies have the same role");
  } else if constexpr (!requires {
                         requires element<typename roles<T, Policies...>::precision::type>;
                       }) {
    static_assert(never, "sso: msign_precision takes bfloat16, float or double");
  } else if constexpr (!real<typename roles<T, Policies...>::precision::type> &&
                       !kernels::with_onednn) {
    static_assert(never, "sso: bfloat16 needs oneDNN: define SSO_USE_ONEDNN and link dnnl");
  } else {
    return meet_their_concepts<roles<T, Policies...>, Policies...>();
  }
  return false;
}

template <class T, class... Policies>
constexpr auto compose() {
  if constexpr (can_be_composed<T, Policies...>()) {
    return roles<T, Policies...>{};
  } else {
    return roles<std::conditional_t<real<T>, T, float>>{};
  }
}

template <class T, class... Policies>
using composition = decltype(compose<T, Policies...>());

}  // namespace sso::detail
