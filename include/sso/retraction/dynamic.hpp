#pragma once

#include <string>

#include <sso/retraction/concept.hpp>

namespace sso {

/// W <- (1 + 0.05 eta sign(R - sigma)) W: a weight decay that pulls toward the sphere from either
/// side (Xie et al., arXiv 2601.08393).
struct dynamic_retraction : spectral_sphere {
  using role = sso::role::retraction;

  static auto before(auto W, double sigma, const auto& step) {
    const int sign = int{step.radius > sigma} - int{step.radius < sigma};
    return (1 + 0.05 * step.learning_rate * sign) * W;
  }

  static std::string name() { return "dynamic_retraction"; }
};

}  // namespace sso
