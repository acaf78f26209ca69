#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

// GCC 12 warns of the deliberately undefined values in its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#if __GNUC__ == 12
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <xsimd/xsimd.hpp>

#include <sso/core/scalar.hpp>

// Kernels are written once over a "pack": an xsimd batch in the bulk, a scalar at the edges.
namespace sso::kernels {

template <class T>
using batch = xsimd::batch<T>;

template <class Pack>
inline constexpr index lanes = 1;
template <class T>
inline constexpr index lanes<batch<T>> = batch<T>::size;

namespace detail {

// xsimd converts only between types of one width. The compilers' own vectors do the rest.
template <class T, index Lanes>
struct native {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));  // NOLINT(modernize-use-using)
};
template <class T, class Pack>
using native_t = typename native<T, lanes<Pack>>::type;

/// Alternates the lanes of a and b, from lane First on.
template <std::size_t First, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline Vector interleave(Vector a, Vector b,
                                                std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * sizeof...(Lane))...);
}

/// The upper half of each word, packed.
template <class Words, std::size_t... Lane>
[[gnu::always_inline]] inline auto upper_halves(Words words,
                                                std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t upper = std::endian::native == std::endian::little ? 1 : 0;
  if constexpr (sizeof...(Lane) == 4) {  // SSE2 shuffles only whole words.
    const auto pairs = std::bit_cast<native<std::uint64_t, 2>::type>(words >> 16U);
    const auto joined = std::bit_cast<Words>(pairs | pairs >> 16U);
    return __builtin_shufflevector(joined, joined, 1 - upper, 3 - upper);
  } else {
    const auto halves =
        std::bit_cast<typename native<std::uint16_t, 2 * sizeof...(Lane)>::type>(words);
    return __builtin_shufflevector(halves, halves, (2 * Lane + upper)...);
  }
}

}  // namespace detail

template <class Pack, element Stored>
[[gnu::always_inline]] inline Pack load(const Stored* source) {
  if constexpr (real<Pack>) {
    return static_cast<Pack>(*source);
  } else if constexpr (std::same_as<Stored, typename Pack::value_type>) {
    return Pack::load_unaligned(source);
  } else {
    constexpr bool half = std::same_as<Stored, bfloat16>;
    using wide = detail::native_t<typename Pack::value_type, Pack>;
    detail::native_t<std::conditional_t<half, std::uint16_t, Stored>, Pack> stored;
    std::memcpy(&stored, source, sizeof stored);
    if constexpr (half) {
      const auto bits = __builtin_convertvector(stored, detail::native_t<std::uint32_t, Pack>);
      const auto floats = std::bit_cast<detail::native_t<float, Pack>>(bits << 16U);
      return std::bit_cast<Pack>(__builtin_convertvector(floats, wide));
    } else {
      return std::bit_cast<Pack>(__builtin_convertvector(stored, wide));
    }
  }
}

/// Not named `store`: argument-dependent lookup would find the aligned one of xsimd.
template <class Pack, element Stored>
[[gnu::always_inline]] inline void put(Stored* target, Pack value) {
  if constexpr (real<Pack>) {
    *target = Stored(static_cast<arithmetic_t<Stored>>(value));
  } else if constexpr (std::same_as<Stored, typename Pack::value_type>) {
    value.store_unaligned(target);
  } else {
    const auto wide = std::bit_cast<detail::native_t<typename Pack::value_type, Pack>>(value);
    const auto narrow = __builtin_convertvector(wide, detail::native_t<arithmetic_t<Stored>, Pack>);
    if constexpr (real<Stored>) {
      std::memcpy(target, &narrow, sizeof narrow);
    } else {
      const auto bits = std::bit_cast<detail::native_t<std::uint32_t, Pack>>(narrow);
      const auto halves = detail::upper_halves(sso::detail::round_upper_half(bits),
                                               std::make_index_sequence<lanes<Pack>>{});
      std::memcpy(static_cast<void*>(target), &halves, sizeof halves);
    }
  }
}

/// a * b + c
template <class Pack>
[[gnu::always_inline]] inline Pack multiply_add(Pack a, Pack b, Pack c) {
  if constexpr (real<Pack>) {
    return a * b + c;
  } else {
    return xsimd::fma(a, b, c);
  }
}

template <class Pack>
Pack square_root(Pack x) {
  using std::sqrt;
  return sqrt(x);
}

template <class Pack>
Pack magnitude(Pack x) {
  using std::abs;
  return abs(x);
}

template <class Pack>
Pack larger(Pack a, Pack b) {
  using std::max;
  return max(a, b);
}

template <real T>
T sum_of_lanes(batch<T> x) {
#if XSIMD_VERSION_MAJOR >= 9
  return xsimd::reduce_add(x);
#else
  return xsimd::hadd(x);
#endif
}

/// A square of values, one batch a row.
template <real T>
using batch_square = std::array<batch<T>, batch<T>::size>;

/// Lane i is the sum of row i. xsimd's haddp does not keep that order with AVX-512.
template <real T>
[[gnu::always_inline]] inline batch<T> sum_of_each_row(batch_square<T>& rows) {
  using vector = detail::native_t<T, batch<T>>;
  constexpr std::size_t side = batch<T>::size;
  constexpr auto all = std::make_index_sequence<side>{};
  constexpr int rounds = std::countr_zero(side);
#pragma GCC unroll 4
  for (int round = 1; round <= rounds; ++round) {
    const std::size_t half = side >> round;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < half; ++i) {
      const auto a = std::bit_cast<vector>(rows[i]);
      const auto b = std::bit_cast<vector>(rows[i + half]);
      rows[i] = std::bit_cast<batch<T>>(detail::interleave<0>(a, b, all) +
                                        detail::interleave<side / 2>(a, b, all));
    }
  }
  return rows[0];
}

/// The side of the largest square of T that is transposed in registers.
template <element T>
inline constexpr index square_side = std::min<index>(16, sizeof(batch<float>) / sizeof(T));

template <element T>
[[gnu::always_inline]] inline void transpose_square(T* target, index target_stride, const T* source,
                                                    index source_stride) {
  constexpr std::size_t side = square_side<T>;
  constexpr auto all = std::make_index_sequence<side>{};
  constexpr int rounds = std::countr_zero(side);
  struct row {
    typename detail::native<std::conditional_t<real<T>, T, std::uint16_t>, side>::type lanes;
  };
  std::array<row, side> rows;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < side; ++i) {
    std::memcpy(&rows[i].lanes, source + static_cast<index>(i) * source_stride, sizeof(row));
  }
#pragma GCC unroll 4
  for (int round = 0; round < rounds; ++round) {
    const auto old = rows;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < side / 2; ++i) {
      rows[2 * i].lanes = detail::interleave<0>(old[i].lanes, old[i + side / 2].lanes, all);
      rows[2 * i + 1].lanes =
          detail::interleave<side / 2>(old[i].lanes, old[i + side / 2].lanes, all);
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < side; ++i) {
    std::memcpy(static_cast<void*>(target + static_cast<index>(i) * target_stride), &rows[i].lanes,
                sizeof(row));
  }
}

}  // namespace sso::kernels

#pragma GCC diagnostic pop
