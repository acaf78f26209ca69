#pragma once

#include <string>

#include <sso/root/concept.hpp>

namespace sso {

/// lambda = -<Theta, M>: the momentum is made tangent, and its msign is taken as it comes.
struct projected_root {
  using role = sso::role::root;

  static auto solve(auto& problem, const auto& /*step*/) {
    problem.h(0);
    return problem.conclude(status::not_solved);
  }

  static std::string name() { return "projected_root"; }
};

/// lambda = 0: Muon's direction, as in the MuonSphere of Xie et al., arXiv 2601.08393.
struct zero_root : projected_root {
  static constexpr bool keeps_normal_part = true;

  static std::string name() { return "zero_root"; }
};

}  // namespace sso
