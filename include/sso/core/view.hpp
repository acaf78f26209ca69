#pragma once

#include <concepts>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <sso/core/error.hpp>
#include <sso/core/matrix_view.hpp>
#include <sso/core/xtensor.hpp>

namespace sso {

enum class layout { row_major, column_major };
inline constexpr layout row_major = layout::row_major;
inline constexpr layout column_major = layout::column_major;

/// The distances, in elements, to the next row and to the next column.
struct strides {
  index row;
  index column;
};

/// A view that keeps a temporary container alive, so that a stored expression does not dangle.
template <class T>
struct owning_view : matrix_view<T> {
  std::shared_ptr<const void> owner;
};

template <class T>
matrix_view<T> view(T* data, index rows, index cols, strides step) {
  if (rows < 0 || cols < 0) detail::refuse("a view cannot be ", extents{rows, cols});
  if (data == nullptr && rows > 0 && cols > 0) detail::refuse("a view's pointer is null");
  return {data, rows, cols, step.row, step.column};
}

template <class T>
matrix_view<T> view(T* data, index rows, index cols, layout order = row_major) {
  return view(data, rows, cols, order == row_major ? strides{cols, 1} : strides{1, rows});
}

template <class T>
matrix_view<T> view(const matrix_view<T>& matrix) {
  return matrix;
}

template <class T>
owning_view<T> view(const owning_view<T>& matrix) {
  return matrix;
}

namespace detail {

template <class X>
concept strided_xtensor = requires(X& x) {
  x.data() + x.data_offset();
  x.strides()[0];
  x.dimension();
};

template <class X>
concept flat_range =
    std::ranges::contiguous_range<X> && !strided_xtensor<X> && !requires(X& x) { x.rows(); };

template <class X>
inline constexpr bool owns_data = false;
template <class Storage, std::size_t N, xt::layout_type L, class Tag>
inline constexpr bool owns_data<xt::xtensor_container<Storage, N, L, Tag>> = true;
template <class Storage, xt::layout_type L, class Shape, class Tag>
inline constexpr bool owns_data<xt::xarray_container<Storage, L, Shape, Tag>> = true;
template <class T, class Shape, xt::layout_type L, bool Shared, class Tag>
inline constexpr bool owns_data<xt::xfixed_container<T, Shape, L, Shared, Tag>> = true;
template <class T, class Allocator>
inline constexpr bool owns_data<std::vector<T, Allocator>> = true;

template <strided_xtensor X>
auto borrow(X& x) {
  const auto axes = x.dimension();
  if (axes != 1 && axes != 2) {
    detail::refuse("a matrix has two axes, but this tensor has ", axes);
  }
  const auto last = axes - 1;
  return view(x.data() + x.data_offset(), static_cast<index>(x.shape()[0]),
              axes == 2 ? static_cast<index>(x.shape()[last]) : 1,
              strides{static_cast<index>(x.strides()[0]), static_cast<index>(x.strides()[last])});
}

template <flat_range X>
auto borrow(X& x) {
  return view(std::ranges::data(x), std::ranges::ssize(x), 1);
}

}  // namespace detail

/// Views an xtensor container, adaptor or strided view, or a contiguous range, in place.
template <class X>
  requires detail::strided_xtensor<X> || detail::flat_range<X>
auto view(X&& x) {
  if constexpr (detail::owns_data<std::remove_const_t<X>>) {
    auto owner = std::make_shared<X>(std::forward<X>(x));
    const auto borrowed = detail::borrow(*owner);
    return owning_view<std::remove_pointer_t<decltype(borrowed.data)>>{borrowed, std::move(owner)};
  } else {
    return detail::borrow(x);
  }
}

template <class X>
concept viewable = requires(X&& x) { sso::view(std::forward<X>(x)); };

/// The same memory with rows and columns swapped: for weights stored as d_in x d_out.
template <class T>
matrix_view<T> transposed(const matrix_view<T>& matrix) {
  return matrix.transposed();
}

template <class T>
owning_view<T> transposed(const owning_view<T>& matrix) {
  return {matrix.transposed(), matrix.owner};
}

}  // namespace sso
