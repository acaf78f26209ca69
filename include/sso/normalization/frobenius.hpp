#pragma once

#include <string>

#include <sso/normalization/concept.hpp>

namespace sso {

/// |Z|_F, as in Xie et al., arXiv 2601.08393.
struct frobenius {
  using role = sso::role::normalization;

  static double bound(auto& Z) { return norm(Z.matrix()); }

  static std::string name() { return "frobenius"; }
};

}  // namespace sso
