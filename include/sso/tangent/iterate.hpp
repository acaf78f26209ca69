#pragma once

#include <utility>

#include <sso/expr/expr.hpp>

namespace sso {

/// The matrix X that a normalization bounds and an msign improves. It has no more rows than
/// columns. Its scale is kept apart and folded into the next product, and its Gram matrix is
/// computed when first asked for.
template <element P>
class iterate {
 public:
  /// X starts as `start`. `spare` has its shape, and `gram` is square; all three get overwritten.
  iterate(matrix_view<P> start, matrix_view<P> spare, matrix_view<P> gram)
      : current_(start), spare_(spare), gram_(gram) {}

  [[nodiscard]] extents shape() const { return current_.shape(); }

  /// X
  [[nodiscard]] auto matrix() const { return scale_ * current_.as_const(); }

  /// X X^T
  [[nodiscard]] auto gram() {
    if (!has_gram_) know_gram(sso::gram(current_));
    return scale_ * scale_ * gram_.as_const();
  }

  /// X <- next, a formula that may hold matrix() and gram().
  template <expression E>
  void advance(const E& next) {
    assign(spare_, next);
    std::swap(current_, spare_);
    scale_ = 1;
    has_gram_ = false;
  }

  /// X <- X / bound, at no cost.
  void divide_by(double bound) { scale_ /= bound; }

  /// Takes the Gram matrix of the unscaled X from a caller that has a cheaper formula for it.
  template <expression E>
  void know_gram(const E& formula) {
    assign(gram_, formula);
    has_gram_ = true;
  }

  /// X, in one of the two buffers.
  matrix_view<P> result() {
    if (scale_ != 1) advance(matrix());
    return current_;
  }

 private:
  matrix_view<P> current_;
  matrix_view<P> spare_;
  matrix_view<P> gram_;
  double scale_ = 1;
  bool has_gram_ = false;
};

}  // namespace sso
