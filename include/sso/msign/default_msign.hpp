#pragma once

#include <ratio>
#include <string>
#include <type_traits>

#include <sso/msign/zolo.hpp>

namespace sso {
namespace detail {

/// On momenta from training, the first loses up to 2% of descent at a difficulty of 340, and the
/// loss falls as the msign gets steeper. None is steeper than needed, since rounding then blurs the
/// model of h.
template <class Hard, class Harder, class Hardest>
using by_difficulty =
    adaptive<340, zolo_express<1>, adaptive<780, Hard, adaptive<1200, Harder, Hardest>>>;

}  // namespace detail

/// The cheapest msign that keeps a step within 2% of the steepest. An inverse is computed in float
/// or double, so beside bfloat16 products it costs more than the rows that it would save.
struct default_msign {
  using role = sso::role::msign;

  template <element P>
  using in_precision = std::conditional_t<
      real<P>,
      detail::by_difficulty<zolo_pd<2, std::ratio<1, 1500>>, zolo_pd<2, std::ratio<1, 2500>>,
                            zolo_pd<2, std::ratio<1, 6000>>>,
      detail::by_difficulty<zolo_express<2, std::ratio<1, 2000>>,
                            zolo_express<2, std::ratio<1, 3000>>,
                            zolo_express<3, std::ratio<1, 10000>>>>;

  static std::string name() { return "default_msign"; }
};

}  // namespace sso
