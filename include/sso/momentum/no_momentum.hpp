#pragma once

#include <string>

#include <sso/momentum/concept.hpp>

namespace sso {

/// The direction is G. M stays zero.
struct no_momentum {
  using role = sso::role::momentum;

  static auto direction(auto /*M*/, auto G, const auto& /*step*/) { return G; }

  static std::string name() { return "no_momentum"; }
};

}  // namespace sso
