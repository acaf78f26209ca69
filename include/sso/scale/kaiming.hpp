#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <sso/scale/concept.hpp>

namespace sso {

/// sqrt(max(1, m / n)) Phi, as in `torch.optim.Muon`.
struct kaiming_scale {
  using role = sso::role::scale;

  static auto apply(const auto& phi, const auto& /*step*/) {
    const auto [m, n] = phi.shape();
    return std::sqrt(std::max(1.0, static_cast<double>(m) / static_cast<double>(n))) * phi;
  }

  static std::string name() { return "kaiming_scale"; }
};

}  // namespace sso
