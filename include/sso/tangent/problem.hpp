#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include <sso/core/report.hpp>
#include <sso/expr/expr.hpp>
#include <sso/tangent/iterate.hpp>
#include <sso/tangent/scalar_finders.hpp>

namespace sso {

/// What a root policy hands back: Phi = weight * (matrix - normal * Theta), and h = <Theta, Phi>.
template <element P>
struct solution {
  matrix_view<const P> matrix;
  double weight = 1;
  double normal = 0;
  double h = 0;
  double lambda = 0;
  double residual = 0;
  sso::status status = sso::status::converged;
};

/// Maximise <M, Phi> over |Phi|_2 <= 1 and <Theta, Phi> = 0, with Theta = u v^T. The answer is
/// Phi = msign(M + lambda Theta) at the root of h(lambda) = <Theta, Phi>.
///
/// Inside, M is wide, stored in P, has no part along Theta and has norm 1; `lambda` refers to that
/// M everywhere but in a solution, which is in the caller's terms.
template <real T, element P, class PolarMap>
class tangent_problem {
 public:
  using precision = P;
  using arithmetic = arithmetic_t<P>;
  using msign_policy = typename PolarMap::msign_policy;

  /// The root lies within this distance of zero.
  static constexpr double lambda_limit = 2.5;
  /// Multipliers closer than this give the same matrix, but for rounding.
  static constexpr double resolution = std::max(4 * epsilon<arithmetic>, 1e-9);

  struct terms {
    double reach;           ///< The largest |h| that the final projection is trusted to remove.
    double theta_error;     ///< A smaller tangent share of the momentum is noise.
    bool keep_normal_part;  ///< Whether lambda = 0 means the momentum as it is.
  };

  template <expression E>
  tangent_problem(const E& momentum, matrix_view<const T> u, matrix_view<const T> v,
                  const PolarMap& msign, terms given, scratch& memory)
      : msign_(msign),
        reach_(given.reach),
        tall_(u.rows > v.rows),
        u_(evaluated<arithmetic>(tall_ ? v : u, memory)),
        v_(evaluated<arithmetic>(tall_ ? u : v, memory)),
        m_hat_(memory.matrix<P>(u_.rows, v_.rows)),
        gram_(memory.matrix<P>(u_.rows, u_.rows)),
        m_hat_gram_(memory.matrix<arithmetic>(u_.rows, u_.rows)),
        w_(memory.matrix<arithmetic>(u_.rows, 1)) {
    for (auto& buffer : buffers_) buffer = memory.matrix<P>(u_.rows, v_.rows);
    const double largest = max_abs(momentum);
    const auto M = expr::leveller<T>(largest) * momentum;
    normal_ = given.keep_normal_part ? 0 : inner(outer(u, v), M);
    const auto rest = M - normal_ * outer(u, v);
    rest_ = std::sqrt(sum(square(rest)));
    if (rest_ <= (64 * epsilon<T> + given.theta_error) * std::abs(normal_)) {
      no_direction_ = normal_ == 0 ? status::zero_momentum : status::normal_momentum;
    }
    assign(tall_ ? m_hat_.transposed() : m_hat_, (no_direction_ ? 0 : 1 / rest_) * rest);
  }

  /// The answer where there is no root to seek: Phi = 0 if the momentum has no tangent part, and
  /// msign(M) if Theta is zero.
  std::optional<solution<P>> trivial_solution(bool theta_is_zero) {
    if (!no_direction_ && !theta_is_zero) return std::nullopt;
    if (!no_direction_) {
      h(0);
      return conclude(status::not_solved);
    }
    return solution<P>{.matrix = as_given(m_hat_),
                       .lambda = normal_ == 0 ? 0 : -std::copysign(1.0, normal_),
                       .status = *no_direction_};
  }

  [[nodiscard]] extents shape() const { return m_hat_.shape(); }
  [[nodiscard]] double reach() const { return reach_; }
  [[nodiscard]] int msign_calls() const { return msign_calls_; }

  /// One msign. Its Phi is kept as the latest on its side of the root.
  double h(double lambda) {
    ++msign_calls_;
    const auto [first, second] = free_buffers();
    iterate<P> Z(m_hat_, {first, second, gram_});
    scratch memory;
    const auto step = evaluated<arithmetic>(lambda * u_, memory).as_const();
    if (lambda != 0) Z.add(step, v_);
    if (has_gram_) {
      const auto middle = evaluated<arithmetic>(w_ + 0.5 * step, memory).as_const();
      Z.know_gram(m_hat_gram_ + outer(step, middle) + outer(middle, step));
    }
    const auto phi = msign_(Z);
    last_ = {lambda, inner(theta(), phi), phi};
    (last_.h < 0 ? below_ : above_) = last_;
    diverged_ = diverged_ || !is_finite(last_.h) || std::abs(last_.h) > 10;
    return diverged_ ? 0 : last_.h;  // Zero ends any search.
  }

  /// <Z, Phi> at the latest trial: the nuclear norm of Z, if msign is exact.
  [[nodiscard]] double nuclear_norm() const {
    return inner(m_hat_, last_.phi) + last_.lambda * last_.h;
  }

  /// M M^T, with u and w = M v: all that h depends on. Every later msign reuses it.
  struct gram_form {
    matrix_view<const arithmetic> A;
    matrix_view<const arithmetic> u;
    matrix_view<const arithmetic> w;
    double bound;  ///< What msign would divide M by.
    double difficulty;
  };
  gram_form in_gram_form() {
    assign(m_hat_gram_, gram(m_hat_));
    assign(w_, row_sums(scale_columns(m_hat_.as_const(), v_)));
    has_gram_ = true;
    iterate<P> M(m_hat_, {buffers_[0], buffers_[1], gram_});
    M.know_gram(m_hat_gram_);
    return {m_hat_gram_, u_, w_, msign_.bound(M), msign_.difficulty(M)};
  }

  /// The best direction that the trials allow. Unless the policy never sought a root, it is
  /// tangent and bounded: an unfinished search blends the ends of its bracket.
  solution<P> conclude(status outcome) {
    if (diverged_) return {.matrix = as_given(m_hat_), .weight = 0, .status = status::diverged};
    const trial best = std::abs(below_.h) < std::abs(above_.h) ? below_ : above_;
    if (outcome == status::not_solved) return direction_of(last_, outcome);
    if (outcome == status::converged) return direction_of(best, outcome);
    trial blend = best;
    if (below_.phi.data != nullptr && above_.phi.data != nullptr) {
      const double share = above_.h / (above_.h - below_.h);
      blend.lambda = share * below_.lambda + (1 - share) * above_.lambda;
      assign(blend.phi, share * below_.phi + (1 - share) * above_.phi);
      blend.h = inner(theta(), blend.phi);
    }
    auto result = direction_of(blend, outcome);
    result.weight = 1 / (1 + std::abs(blend.h));
    result.normal = std::exchange(result.h, 0);
    result.residual = std::abs(best.h);
    return result;
  }

 private:
  struct trial {
    double lambda = 0;
    double h = 1e300;
    matrix_view<P> phi;
  };

  [[nodiscard]] auto theta() const { return outer(u_, v_); }
  [[nodiscard]] matrix_view<const P> as_given(matrix_view<P> wide) const {
    return tall_ ? wide.transposed() : wide;
  }

  [[nodiscard]] std::array<matrix_view<P>, 2> free_buffers() {
    std::ranges::partition(buffers_, [&](matrix_view<P> buffer) {
      return buffer.data != below_.phi.data && buffer.data != above_.phi.data;
    });
    return {buffers_[0], buffers_[1]};
  }

  [[nodiscard]] solution<P> direction_of(const trial& at, status outcome) const {
    return {.matrix = as_given(at.phi),
            .h = at.h,
            .lambda = (at.lambda * rest_ - normal_) / std::hypot(rest_, normal_),
            .residual = std::abs(at.h),
            .status = outcome};
  }

  PolarMap msign_;
  double reach_;
  bool tall_;
  matrix_view<const arithmetic> u_;
  matrix_view<const arithmetic> v_;
  matrix_view<P> m_hat_;
  matrix_view<P> gram_;
  matrix_view<arithmetic> m_hat_gram_;
  matrix_view<arithmetic> w_;
  std::array<matrix_view<P>, 4> buffers_;
  double normal_ = 0;
  double rest_ = 0;
  std::optional<status> no_direction_;
  bool has_gram_ = false;
  bool diverged_ = false;
  trial below_;
  trial above_;
  trial last_;
  int msign_calls_ = 0;
};

}  // namespace sso
