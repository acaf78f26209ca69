#pragma once

#include <cmath>
#include <string>

#include <sso/normalization/concept.hpp>

namespace sso {

/// |Z|_F, as in Xie et al., arXiv 2601.08393. It is read off Z Z^T, which msign needs anyway.
struct frobenius {
  using role = sso::role::normalization;

  static double bound(auto& Z) { return std::sqrt(trace(Z.precise_gram())); }

  static std::string name() { return "frobenius"; }
};

}  // namespace sso
