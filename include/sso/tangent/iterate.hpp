#pragma once

#include <utility>

#include <sso/expr/expr.hpp>

namespace sso {

/// The matrix X that a normalization bounds and an msign improves. It has no more rows than
/// columns.
///
/// It is held as scale * (stored + left right^T). The scale goes into the next product, and the
/// Gram matrix is computed when first asked for.
template <element P>
class iterate {
  using column = matrix_view<const arithmetic_t<P>>;

 public:
  /// Where X and X X^T are written. `second` may be the start.
  struct buffers {
    matrix_view<P> first;
    matrix_view<P> second;
    matrix_view<P> gram;
  };

  iterate(matrix_view<const P> start, const buffers& room) : stored_(start), room_(room) {}

  [[nodiscard]] extents shape() const { return stored_.shape(); }

  /// X
  [[nodiscard, gnu::noinline]] auto matrix() {
    if (left_.rows > 0) store(stored_ + outer(left_, right_));
    return scale_ * stored_;
  }

  /// X X^T
  [[nodiscard]] auto gram() {
    if (!has_gram_) know_gram(sso::gram(matrix().operand));
    return scale_ * scale_ * room_.gram.as_const();
  }

  /// X <- next, a formula that may hold matrix() and gram().
  template <expression E>
  void advance(const E& next) {
    store(next);
    scale_ = 1;
    has_gram_ = false;
  }

  /// X <- factor (q I + Q) X
  void multiply_by(matrix_view<const P> Q, double q = 0, double factor = 1) {
    const double alpha = factor * scale_;
    const auto product = alpha * (q * stored_ + matmul(Q, stored_));
    if (left_.rows == 0) return advance(product);
    scratch memory;
    const auto image =
        evaluated<arithmetic_t<P>>(alpha * (q * left_ + row_sums(scale_columns(Q, left_))), memory);
    advance(product + outer(image.as_const(), right_));
  }

  /// X <- X / bound, at no cost.
  void divide_by(double bound) { scale_ /= bound; }

  /// X <- X + left right^T, before any scaling. If the Gram matrix is known, the sum waits for
  /// the first product: added to bfloat16 numbers, a small term would round away.
  void add(column left, column right) {
    left_ = left;
    right_ = right;
  }

  /// Takes the Gram matrix of the unscaled X from a caller that has a cheaper formula for it.
  template <expression E>
  void know_gram(const E& formula) {
    assign(room_.gram, formula);
    has_gram_ = true;
  }

  /// X, in one of the two buffers.
  matrix_view<P> result() {
    if (const auto X = matrix(); scale_ != 1 || stored_.data != room_.second.data) advance(X);
    return room_.second;
  }

 private:
  template <expression E>
  void store(const E& value) {
    assign(room_.first, value);
    std::swap(room_.first, room_.second);
    stored_ = room_.second;
    left_ = {};
  }

  matrix_view<const P> stored_;
  buffers room_;
  column left_;
  column right_;
  double scale_ = 1;
  bool has_gram_ = false;
};

}  // namespace sso
