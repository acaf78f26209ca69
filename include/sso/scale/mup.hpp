#pragma once

#include <string>

#include <sso/scale/concept.hpp>

namespace sso {

/// R Phi, with R = c sqrt(m / n): the spectral condition of Yang et al., arXiv 2310.17813. The
/// learning rate is then the size of a step relative to the radius.
struct mup_scale {
  using role = sso::role::scale;

  static auto apply(const auto& phi, const auto& step) { return step.radius * phi; }

  static std::string name() { return "mup_scale"; }
};

}  // namespace sso
