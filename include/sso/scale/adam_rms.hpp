#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <sso/scale/concept.hpp>

namespace sso {

/// 0.2 sqrt(max(m, n)) Phi, whose root mean square is AdamW's (Liu et al., arXiv 2502.16982).
struct adam_rms_scale {
  using role = sso::role::scale;

  static auto apply(const auto& phi, const auto& /*step*/) {
    const auto [m, n] = phi.shape();
    return 0.2 * std::sqrt(std::max(m, n)) * phi;
  }

  static std::string name() { return "adam_rms_scale"; }
};

}  // namespace sso
