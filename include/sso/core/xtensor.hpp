#pragma once

// xtensor 0.26 moved its headers into folders.
#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif

#include <array>
#include <cstddef>

#include <sso/core/scalar.hpp>

namespace sso {

/// A vector or matrix of zeros, for a state.
template <real T, std::same_as<index>... Sizes>
xt::xtensor<T, sizeof...(Sizes)> zeros(Sizes... sizes) {
  return xt::xtensor<T, sizeof...(Sizes)>(std::array{static_cast<std::size_t>(sizes)...}, T{0});
}

}  // namespace sso
