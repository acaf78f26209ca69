#pragma once

#include <sso/core/policy.hpp>
#include <sso/expr/expr.hpp>

namespace sso {

/// Line 7. `apply(Phi, step)` runs once a step and returns the update at a learning rate of 1.
template <class P, class T, class Phi>
concept scale_policy =
    policy_of<P, role::scale> && requires(const Phi& phi, const context<P, T>& step) {
      { P::apply(phi, step) } -> expression;
    };

}  // namespace sso
