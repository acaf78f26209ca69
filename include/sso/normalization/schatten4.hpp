#pragma once

#include <cmath>
#include <string>

#include <sso/normalization/concept.hpp>

namespace sso {

/// |Z Z^T|_F^(1/2), the Schatten 4-norm. It is tighter than |Z|_F, and msign needs Z Z^T anyway.
struct schatten4 {
  using role = sso::role::normalization;

  static double bound(auto& Z) { return std::sqrt(norm(Z.precise_gram())); }

  static std::string name() { return "schatten4"; }
};

}  // namespace sso
