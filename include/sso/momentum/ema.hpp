#pragma once

#include <string>

#include <sso/momentum/concept.hpp>

namespace sso {

/// M <- beta M + (1 - beta) G, as in Xie et al., arXiv 2601.08393.
struct ema {
  using role = sso::role::momentum;
  using settings = momentum_settings<>;

  static auto direction(auto M, auto G, const auto& step) {
    const double beta = step.settings.beta;
    assign(M, beta * M + (1 - beta) * G);
    return M;
  }

  static std::string name() { return "ema"; }
};

}  // namespace sso
