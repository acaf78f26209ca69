#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <sso/core/matrix_view.hpp>
#include <sso/core/workspace.hpp>
#include <sso/kernels/matvec.hpp>

namespace sso::kernels {

/// An orthonormal basis that grows by one row at a time, with full reorthogonalisation.
template <real T>
class krylov_basis {
 public:
  krylov_basis(scratch& memory, index capacity, index dimension)
      : rows_(memory.matrix<T>(capacity, dimension)),
        components_(memory.vector<T>(capacity)),
        correction_(memory.vector<T>(capacity)) {}

  [[nodiscard]] index size() const { return size_; }
  [[nodiscard]] matrix_view<T> rows(index first, index count) const {
    return rows_.block(first, 0, count, rows_.cols);
  }

  /// Takes in the vector that the caller wrote to row size(). In exact arithmetic it has
  /// components along the last `recent` rows only. Returns the length of what is new in it;
  /// where that is rounding noise, the row and its length are zero.
  double extend(index recent) {
    T* const x = rows_.row(size_);
    std::fill_n(components_.begin(), size_, T{0});
    const T noise = length(x) * static_cast<T>(epsilon<T>);
    if (size_ > recent) remove_components(x, size_ - recent);
    T before = 0;
    T after = length(x);
    // What is left is orthogonal to working accuracy once a pass removes little.
    for (int pass = 0; pass < 3 && after > noise && (pass == 0 || after < before / 2); ++pass) {
      remove_components(x, 0);
      before = std::exchange(after, length(x));
    }
    const bool is_new = after > noise && rank_ < rows_.cols;
    scale<T>(x, is_new ? 1 / after : 0, rows_.cols);
    rank_ += index{is_new};
    ++size_;
    return is_new ? after : 0;
  }

  /// The component along row i of the vector last taken in.
  [[nodiscard]] double component(index i) const { return components_[i]; }

 private:
  T length(const T* x) const { return std::sqrt(dot(x, x, rows_.cols)); }

  void remove_components(T* x, index first) {
    const matrix_view<const T> others = rows(first, size_ - first);
    dot_rows(others, x, correction_.data());
    for (index i = 0; i < others.rows; ++i) {
      components_[first + i] += correction_[i];
      correction_[i] = -correction_[i];
    }
    add_rows(x, correction_.data(), others);
  }

  matrix_view<T> rows_;
  std::span<T> components_;
  std::span<T> correction_;
  index size_ = 0;
  index rank_ = 0;
};

}  // namespace sso::kernels
