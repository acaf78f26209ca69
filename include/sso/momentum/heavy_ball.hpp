#pragma once

#include <string>

#include <sso/momentum/concept.hpp>

namespace sso {

/// M <- beta M + G (Polyak, 1964). It is `ema` over 1 - beta, so the two differ once beta changes.
struct heavy_ball {
  using role = sso::role::momentum;
  using settings = momentum_settings<>;

  static auto direction(auto M, auto G, const auto& step) {
    assign(M, step.settings.beta * M + G);
    return M;
  }

  static std::string name() { return "heavy_ball"; }
};

}  // namespace sso
