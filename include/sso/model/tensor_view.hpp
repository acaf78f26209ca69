// A parameter or gradient with any number of axes, in its owner's memory.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <sso/core/error.hpp>
#include <sso/core/view.hpp>

namespace sso {

namespace detail {

// A temporary container would leave the view dangling.
template <class X>
concept borrowed_vector =
    !strided_xtensor<X> && std::ranges::contiguous_range<X> && std::ranges::borrowed_range<X>;

template <class Shape>
std::string shape_text(const Shape& shape) {
  std::string text = "(";
  for (const auto extent : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(extent);
  return text + ")";
}

}  // namespace detail

// Up to two axes may have any strides. More must be contiguous and row-major, to be flattened.
template <class T>
class tensor_view {
 public:
  template <class U>
  tensor_view(U* data, std::vector<index> shape) : data_(checked(data)), shape_(std::move(shape)) {
    if (std::ranges::any_of(shape_, [](index extent) { return extent < 0; })) {
      throw error("the shape " + detail::shape_text(shape_) + " has a negative extent");
    }
    if (shape_.size() == 2) row_stride_ = shape_[1];
  }

  template <class U>
  tensor_view(matrix_view<U> matrix) : tensor_view(matrix.data, {matrix.rows, matrix.cols}) {
    row_stride_ = matrix.row_stride;
    col_stride_ = matrix.col_stride;
  }

  template <detail::borrowed_vector Vector>
  tensor_view(Vector&& vector)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : tensor_view(std::ranges::data(vector), {std::ranges::ssize(vector)}) {}

  template <detail::strided_xtensor Array>
    requires(!detail::owns_data<std::remove_const_t<Array>>)
  tensor_view(Array&& array)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : tensor_view(array.data() + array.data_offset(),
                    std::vector<index>(array.shape().begin(), array.shape().end())) {
    const std::vector<index> strides(array.strides().begin(), array.strides().end());
    if (shape_.size() > 2) {
      require_row_major(strides);
    } else if (!shape_.empty()) {
      row_stride_ = strides.front();
      col_stride_ = strides.back();
    }
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const std::vector<index>& shape() const { return shape_; }

  [[nodiscard]] index size() const {
    index count = 1;
    for (const index extent : shape_) count *= extent;
    return count;
  }

  // The elements as a matrix of `rows` rows, which must be a product of leading extents.
  [[nodiscard]] matrix_view<T> flattened(index rows) const {
    const index cols = size() / rows;
    return view(data_, rows, cols, {shape_.size() > 2 ? cols : row_stride_, col_stride_});
  }

  [[nodiscard]] matrix_view<T> as_matrix() const {
    return flattened(shape_.empty() ? 1 : shape_.front());
  }

 private:
  template <class U>
  static T* checked(U* data) {
    if constexpr (sizeof(U) < sizeof(float) && !std::is_const_v<T>) {
      static_assert(sizeof(U) >= sizeof(float),
                    "sso: half-precision weights would round small updates away; keep float "
                    "master weights and step those");
    } else {
      static_assert(std::convertible_to<U*, T*>,
                    "sso: weights must be writable, and weights and gradients must have the "
                    "model's scalar type");
    }
    if constexpr (std::convertible_to<U*, T*>) return data;
    return nullptr;
  }

  void require_row_major(const std::vector<index>& strides) const {
    index expected = 1;
    for (std::size_t axis = shape_.size(); axis-- > 0; expected *= shape_[axis]) {
      if (shape_[axis] > 1 && strides[axis] != expected) {
        throw error("a tensor of shape " + detail::shape_text(shape_) +
                    " must be contiguous and row-major; its strides are " +
                    detail::shape_text(strides));
      }
    }
  }

  T* data_;
  std::vector<index> shape_;
  index row_stride_ = 1;
  index col_stride_ = 1;
};

}  // namespace sso
