#pragma once

#include <bit>
#include <cstdint>

namespace sso {
namespace detail {

/// The upper half of a float's bits, rounded to nearest even. `Bits` is one word or a SIMD vector.
template <class Bits>
constexpr Bits round_to_upper_half(Bits bits) {
  const Bits rounded = bits + 0x7fffU + ((bits >> 16U) & 1U);
  const Bits quiet_nan = bits | 0x400000U;
  return ((bits & 0x7fffffffU) > 0x7f800000U ? quiet_nan : rounded) >> 16U;
}

}  // namespace detail

/// A storage type: float's range with 8 significant bits. Arithmetic on it is done in float.
struct bfloat16 {
  std::uint16_t bits;

  bfloat16() = default;
  constexpr explicit bfloat16(float value)
      : bits(static_cast<std::uint16_t>(
            detail::round_to_upper_half(std::bit_cast<std::uint32_t>(value)))) {}
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};

}  // namespace sso
