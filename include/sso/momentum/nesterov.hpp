#pragma once

#include <string>

#include <sso/momentum/ema.hpp>

namespace sso {

/// The average looks one update ahead: (1 - beta) G + beta M, after M has taken G in
/// (Sutskever et al., 2013).
struct nesterov {
  using role = sso::role::momentum;
  using settings = momentum_settings<>;

  static auto direction(auto M, auto G, const auto& step) {
    const double beta = step.settings.beta;
    return (1 - beta) * G + beta * ema::direction(M, G, step);
  }

  static std::string name() { return "nesterov"; }
};

}  // namespace sso
