#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <sso/normalization/concept.hpp>

namespace sso {

/// Gershgorin's circles: no eigenvalue of Z Z^T exceeds its largest absolute row sum. That is tight
/// for nearly orthogonal rows but can exceed |Z|_F^2, so the smaller of the two is taken.
struct gershgorin {
  using role = sso::role::normalization;

  static double bound(auto& Z) {
    return std::sqrt(std::min(max_abs(row_sums(abs(Z.precise_gram()))), trace(Z.precise_gram())));
  }

  static std::string name() { return "gershgorin"; }
};

}  // namespace sso
