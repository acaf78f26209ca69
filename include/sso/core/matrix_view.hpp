#pragma once

#include <concepts>
#include <ostream>
#include <string>
#include <type_traits>

#include <sso/core/scalar.hpp>

namespace sso {

struct extents {
  index rows = 0;
  index cols = 0;

  friend bool operator==(const extents&, const extents&) = default;
  friend std::ostream& operator<<(std::ostream& text, extents shape) {
    return text << shape.rows << 'x' << shape.cols;
  }
};

inline std::string to_string(extents shape) {
  return std::to_string(shape.rows) + "x" + std::to_string(shape.cols);
}

/// A matrix in someone else's memory. Strides count elements. A vector is one column.
template <class T>
struct matrix_view {
  using value_type = std::remove_const_t<T>;

  T* data = nullptr;
  index rows = 0;
  index cols = 0;
  index row_stride = 0;
  index col_stride = 1;

  T& operator()(index i, index j) const { return data[i * row_stride + j * col_stride]; }
  [[nodiscard]] T* row(index i) const { return data + i * row_stride; }
  [[nodiscard]] extents shape() const { return {rows, cols}; }
  [[nodiscard]] index size() const { return rows * cols; }

  [[nodiscard]] matrix_view block(index first_row, index first_col, index height,
                                  index width) const {
    return {row(first_row) + first_col * col_stride, height, width, row_stride, col_stride};
  }
  [[nodiscard]] matrix_view transposed() const {
    return {data, cols, rows, col_stride, row_stride};
  }
  [[nodiscard]] matrix_view<const T> as_const() const {
    return {data, rows, cols, row_stride, col_stride};
  }
  template <std::same_as<const T> Const>
  operator matrix_view<Const>() const {
    return as_const();
  }

  /// Rows are contiguous and ascend without overlap: what BLAS and the SIMD kernels take.
  [[nodiscard]] bool is_row_major() const {
    return (cols <= 1 || col_stride == 1) && (rows <= 1 || row_stride >= cols);
  }
  [[nodiscard]] bool is_column_major() const { return transposed().is_row_major(); }

  /// Whether the longest contiguous runs go down the columns.
  [[nodiscard]] bool runs_down() const {
    return is_column_major() && (rows > 1 || !is_row_major());
  }

  /// The row stride as BLAS wants it. xtensor gives an axis of length one the stride zero.
  [[nodiscard]] index leading_dimension() const { return rows > 1 ? row_stride : cols; }
};

}  // namespace sso
