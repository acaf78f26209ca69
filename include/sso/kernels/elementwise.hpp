#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <sso/core/matrix_view.hpp>
#include <sso/kernels/counters.hpp>
#include <sso/kernels/parallel.hpp>
#include <sso/kernels/simd.hpp>

// Fused passes over a reader, in the arithmetic type C.
namespace sso::kernels {

/// Gives the elements (i, j), (i, j + 1), ... of a matrix formula, as many as fill a pack.
template <class R, class C>
concept reader_of = requires(const R& reader, index i) {
  { reader.template at<C>(i, i) } -> std::same_as<C>;
};

/// Elements that pay for one more thread in a pass.
inline constexpr index pass_grain = 65536;

inline index threads_for_pass(extents shape) {
  return std::min(threads_for(shape.rows * shape.cols, pass_grain), std::max<index>(shape.rows, 1));
}

/// One pass: calls f with each thread's share of the rows, cut at multiples of `unit`.
[[gnu::noinline]] inline void for_row_shares(extents shape, sso::detail::callback<void(range)> f,
                                             index unit = 1) {
  ++calls().passes;
  const index threads = threads_for_pass(shape);
  if (threads == 1) return f({0, shape.rows});
  on_threads(threads, [&](index thread) { f(share(shape.rows, thread, threads, unit)); });
}

/// `transform` on the calling thread. The reader is a copy, so that no store can alias it.
template <real C, element T, reader_of<C> Reader>
void transform_rows(matrix_view<T> target, const Reader reader, range rows) {
  using pack = batch<C>;
  constexpr index width = lanes<pack>;
  const index last = target.cols - width;
  for (index i = rows.begin; i < rows.end; ++i) {
    T* const row = target.row(i);
    if (sizeof(pack) > alignof(std::max_align_t) && last >= 0) {
      // Such packs straddle cache lines in memory from malloc. All but the two at the ends are
      // aligned, and those overlap them, so no bit depends on an address.
      const auto skew =
          static_cast<index>(reinterpret_cast<std::uintptr_t>(row) / sizeof(T) % width);
      const auto head = reader.template at<pack>(i, 0);
      const auto tail = reader.template at<pack>(i, last);
      for (index j = width - skew; j < last; j += width)
        put(row + j, reader.template at<pack>(i, j));
      put(row, head);
      put(row + last, tail);
    } else {
      index j = 0;
      for (; j <= last; j += width) put(row + j, reader.template at<pack>(i, j));
      for (; j < target.cols; ++j) put(row + j, reader.template at<C>(i, j));
    }
  }
}

/// target(i, j) = reader(i, j), for a row-major target. If it and all that the reader reads are
/// `seamless`, with each row starting where the last ends, a thread's rows are one loop.
template <real C, element T, reader_of<C> Reader>
void transform(const matrix_view<T>& target, const Reader& reader, bool seamless) {
  for_row_shares(target.shape(), [&](range rows) {
    auto part = target;
    if (seamless) part.cols *= std::exchange(rows.end, rows.begin + 1) - rows.begin;
    transform_rows<C>(part, reader, rows);
  });
}

namespace detail {

template <real C, reader_of<C> Reader>
C sum_of_row(const Reader& reader, index i, index cols) {
  constexpr index width = lanes<batch<C>>;
  batch<C> even(C{0});
  batch<C> odd(C{0});
  index j = 0;
  // Two sums take turns, so that an addition need not wait for the last.
  for (; j + width <= cols; j += width) {
    const batch<C> next = even + reader.template at<batch<C>>(i, j);
    even = odd;
    odd = next;
  }
  C total = j > 0 ? sum_of_lanes(even + odd) : C{0};
  for (; j < cols; ++j) total += reader.template at<C>(i, j);
  return total;
}

/// Folds f(rows) over the threads' shares in a fixed order, so that the bits repeat.
[[gnu::noinline]] inline double reduce(extents shape, sso::detail::callback<double(range)> f,
                                       double (*fold)(double, double)) {
  ++calls().passes;
  const index threads = threads_for_pass(shape);
  if (threads == 1) return f({0, shape.rows});
  std::array<double, max_threads> partial;
  on_threads(threads,
             [&](index thread) { partial[thread] = f(share(shape.rows, thread, threads)); });
  double result = partial[0];
  for (index thread = 1; thread < threads; ++thread) result = fold(result, partial[thread]);
  return result;
}

}  // namespace detail

template <real C, reader_of<C> Reader>
double sum(extents shape, const Reader& reader) {
  const auto sum_of_rows = [&](range rows) {
    double total = 0;
    for (index i = rows.begin; i < rows.end; ++i) {
      total += detail::sum_of_row<C>(reader, i, shape.cols);
    }
    return total;
  };
  return detail::reduce(shape, sum_of_rows, [](double a, double b) { return a + b; });
}

/// sums(i, 0) = the sum of the reader's row i.
template <real C, element T, reader_of<C> Reader>
void sum_rows(matrix_view<T> sums, index cols, const Reader& reader) {
  for_row_shares({sums.rows, cols}, [&](range rows) {
    for (index i = rows.begin; i < rows.end; ++i) {
      put(sums.row(i), detail::sum_of_row<C>(reader, i, cols));
    }
  });
}

/// The largest magnitude, or NaN. It finds that by its bits, whatever the floating-point flags.
template <real C, reader_of<C> Reader>
double max_abs(extents shape, const Reader& reader) {
  using bits = std::conditional_t<std::same_as<C, float>, std::int32_t, std::int64_t>;
  constexpr bits no_sign = std::numeric_limits<bits>::max();
  constexpr bits infinity = no_sign ^ ((bits{1} << (std::numeric_limits<C>::digits - 1)) - 1);
  const auto largest_in = [&](range rows) {
    constexpr index width = lanes<batch<C>>;
    batch<C> bulk(C{0});
    batch<bits> beyond_infinity(bits{0});  // In its sign bits.
    bits largest = 0;
    for (index i = rows.begin; i < rows.end; ++i) {
      index j = 0;
      for (; j + width <= shape.cols; j += width) {
        const auto size =
            std::bit_cast<batch<bits>>(reader.template at<batch<C>>(i, j)) & batch<bits>(no_sign);
        bulk = larger(bulk, std::bit_cast<batch<C>>(size));
        beyond_infinity |= batch<bits>(infinity) - size;
      }
      for (; j < shape.cols; ++j) {
        largest = larger(largest, std::bit_cast<bits>(reader.template at<C>(i, j)) & no_sign);
      }
    }
    using lanes_of_bits = std::array<bits, batch<bits>::size>;
    const auto sizes = std::bit_cast<lanes_of_bits>(bulk);
    const auto flags = std::bit_cast<lanes_of_bits>(beyond_infinity);
    for (index lane = 0; lane < width; ++lane)
      largest = larger(largest, flags[lane] < 0 ? no_sign : sizes[lane]);
    const volatile bits hidden = largest;  // From a compiler that was told there is no NaN.
    return std::bit_cast<C>(bits{hidden});
  };
  return detail::reduce(shape, largest_in, [](double a, double b) {
    return std::bit_cast<std::int64_t>(a) < std::bit_cast<std::int64_t>(b) ? b : a;
  });
}

/// Reads a row-major matrix.
template <element T>
struct matrix_reader {
  const T* data;
  index row_stride;

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index i, index j) const {
    return load<Pack>(data + i * row_stride + j);
  }
};

}  // namespace sso::kernels
