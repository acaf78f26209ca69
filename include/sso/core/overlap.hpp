#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>

#include <sso/core/matrix_view.hpp>

namespace sso {
namespace detail {

/// A view's memory as ascending lines of ascending runs, in bytes.
struct footprint {
  struct axis {
    index count;
    index stride;
  };

  index first;
  index run;
  axis inner;
  axis outer;

  template <class T>
  explicit footprint(const matrix_view<T>& matrix)
      : first(reinterpret_cast<std::intptr_t>(matrix.data)),
        run(sizeof(T)),
        inner(ascending(matrix.cols, matrix.col_stride)),
        outer(ascending(matrix.rows, matrix.row_stride)) {
    if (inner.stride > outer.stride) std::swap(inner, outer);
    if (inner.stride == run) run *= std::exchange(inner.count, 1);
  }

  [[nodiscard]] index line_length() const { return (inner.count - 1) * inner.stride + run; }
  [[nodiscard]] index end() const {
    return first + (outer.count - 1) * outer.stride + line_length();
  }
  [[nodiscard]] bool spans_meet(const footprint& other) const {
    return first < other.end() && other.first < end();
  }

  /// Whether any byte of [begin, begin + length) is in the view.
  [[nodiscard]] bool touches(index begin, index length) const {
    begin -= first;
    for (index line = first_ending_after(begin, line_length(), outer);
         line < outer.count && line * outer.stride < begin + length; ++line) {
      const index start = begin - line * outer.stride;
      const index next = first_ending_after(start, run, inner);
      if (next < inner.count && next * inner.stride < start + length) return true;
    }
    return false;
  }

 private:
  axis ascending(index count, index stride) {
    if (count <= 1 || stride == 0) return {1, run};
    if (stride < 0) first += (count - 1) * stride * run;
    return {count, std::abs(stride) * run};
  }
  static index first_ending_after(index offset, index length, axis along) {
    return offset < length ? 0 : (offset - length) / along.stride + 1;
  }
};

}  // namespace detail

/// Whether the address ranges of two views meet. This is cheap, and true of interleaved views.
template <class A, class B>
bool may_overlap(const matrix_view<A>& a, const matrix_view<B>& b) {
  return a.size() > 0 && b.size() > 0 && detail::footprint(a).spans_meet(detail::footprint(b));
}

/// Whether two views share an element.
template <class A, class B>
bool overlap(const matrix_view<A>& a, const matrix_view<B>& b) {
  if (!may_overlap(a, b)) return false;
  const detail::footprint one(a);
  const detail::footprint other(b);
  for (index line = 0; line < one.outer.count; ++line) {
    for (index run = 0; run < one.inner.count; ++run) {
      const index begin = one.first + line * one.outer.stride + run * one.inner.stride;
      if (other.touches(begin, one.run)) return true;
    }
  }
  return false;
}

/// Whether two positions of one view are the same element, as in a broadcast.
template <class T>
bool overlaps_itself(const matrix_view<T>& matrix) {
  const index down = std::abs(matrix.row_stride);
  const index across = std::abs(matrix.col_stride);
  if (down == 0 || across == 0) {
    return (down == 0 && matrix.rows > 1) || (across == 0 && matrix.cols > 1);
  }
  const index common = std::gcd(down, across);
  return across / common < matrix.rows && down / common < matrix.cols;
}

}  // namespace sso
