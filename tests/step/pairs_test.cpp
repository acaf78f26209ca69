// Every pair of policies, in combinations that cover them all, against the float64 optimum.
#include <array>
#include <cmath>
#include <cstddef>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <sso/lapack.hpp>

#include "step/checks.hpp"

using oracle::matrix;

namespace {

using narrowest = std::conditional_t<sso::kernels::with_onednn, sso::bfloat16, float>;

// Exact roots come first.
using roots = std::tuple<sso::krylov<>, sso::krylov<sso::illinois<40>>, sso::bisection<30>,
                         sso::brent<30, sso::warm_bracket>, sso::illinois<30>,
                         sso::fixed_point<200>, sso::projected_root, sso::zero_root>;
using msigns =
    std::tuple<sso::qdwh<>, sso::svd_sign, sso::polar_express<6>,
               sso::polar_express<9, std::ratio<1, 5000>, sso::gram_form<2>>, sso::cubic<24>,
               sso::cans, sso::jordan, sso::you, sso::default_msign, sso::zolo_pd<>>;
constexpr std::size_t exact_roots = 6;
constexpr std::size_t lapack_msigns = 2;
constexpr std::size_t first_rough_msign = 5;
constexpr std::size_t last_rough_msign = 7;

using catalogue =
    std::tuple<roots, msigns,
               std::tuple<sso::ema, sso::nesterov, sso::heavy_ball, sso::no_momentum>,
               std::tuple<sso::frobenius, sso::schatten4, sso::gershgorin>,
               std::tuple<sso::lanczos<>, sso::power_iteration<300>, sso::svd_triplet>,
               std::tuple<sso::hard_retraction, sso::dynamic_retraction, sso::weight_decay>,
               std::tuple<sso::mup_scale, sso::adam_rms_scale, sso::kaiming_scale>,
               std::tuple<sso::msign_precision<float>, sso::msign_precision<double>,
                          sso::msign_precision<narrowest>>,
               std::tuple<sso::final_projection, sso::no_projection>>;

enum role {
  root,
  msign,
  momentum,
  normalization,
  triplet,
  retraction,
  scale,
  precision,
  projection
};
constexpr std::array<std::size_t, 9> sizes{8, 10, 4, 3, 3, 3, 3, 3, 2};
constexpr std::size_t combinations = 80;
using choice = std::array<std::size_t, 9>;

/// An orthogonal array over the field of eight elements: any two columns hold all 64 pairs. The
/// msigns past the eighth repeat the rows of the first ones.
constexpr choice choice_of(std::size_t row) {
  const std::size_t x = row % 8;
  choice chosen{x, row / 8};
  for (std::size_t role = 2, multiple = x; role < chosen.size(); ++role) {
    chosen[role] = (multiple ^ row / 8 % 8) % sizes[role];
    multiple = multiple < 4 ? 2 * multiple : (2 * multiple) ^ 11;
  }
  if (chosen[msign] < lapack_msigns) chosen[precision] %= 2;
  return chosen;
}

struct outcome {
  matrix before;
  matrix after;
  matrix theta;
  sso::report report;
};

constexpr double eta = 0.25;

/// The second of two steps, so that momentum and warm starts take part.
template <std::size_t Row, std::size_t... Role>
outcome run(const matrix& start, const std::array<matrix, 2>& G,
            std::index_sequence<Role...> /*roles*/) {
  const sso::optimizer<
      double, std::tuple_element_t<choice_of(Row)[Role], std::tuple_element_t<Role, catalogue>>...>
      opt({.learning_rate = eta});
  matrix W = start;
  auto state = opt.init(W);
  opt.step(W, G[0], state);
  W = start;
  const auto report = opt.step(W, G[1], state);
  return {start, W, xt::linalg::outer(state.u, state.v), report};
}

void judge(const choice& chosen, const std::array<matrix, 2>& G, const outcome& seen) {
  const auto m = static_cast<double>(seen.before.shape(0));
  const auto n = static_cast<double>(seen.before.shape(1));
  const double R = std::sqrt(m / n);
  const double sigma = oracle::spectral_norm(seen.before);
  const std::array kept{R / sigma, 1 + 0.05 * eta * (R > sigma ? 1 : -1), 1 - 0.1 * eta};
  const std::array size{R, 0.2 * std::sqrt(std::max(m, n)), std::max(1.0, R)};
  const std::array<matrix, 4> direction{0.9 * G[0] + G[1], 0.81 * G[0] + 1.9 * G[1],
                                        0.9 * G[0] + G[1], G[1]};
  const matrix M = oracle::unit(direction[chosen[momentum]]);
  const matrix phi =
      (kept[chosen[retraction]] * seen.before - seen.after) / eta / size[chosen[scale]];
  const bool exact_root = chosen[root] < exact_roots;
  const bool exact_msign = chosen[msign] < first_rough_msign || chosen[msign] > last_rough_msign;

  CHECK(seen.report.sigma == Approx(sigma).epsilon(1e-3));
  CHECK(oracle::inner(seen.theta, seen.before) == Approx(sigma).epsilon(2e-3));
  if (exact_root || chosen[projection] == 0)
    CHECK(std::abs(oracle::inner(seen.theta, phi)) <= 2e-4);
  CHECK(oracle::spectral_norm(phi) <= (exact_root && exact_msign ? 1.02 : 1.35));
  CHECK(oracle::inner(M, phi) >=
        (exact_root && exact_msign ? 0.98 : 0.7) * oracle::steepest_descent(M, seen.theta));
  if (exact_root) return;
  CHECK(seen.report.status == sso::status::not_solved);
  const double formula = chosen[root] == exact_roots ? -oracle::inner(seen.theta, M) : 0;
  CHECK(seen.report.lambda == Approx(formula).margin(1e-9));
}

}  // namespace

TEST_CASE("the combinations cover every pair that is not refused") {
  std::set<std::array<std::size_t, 4>> covered;
  std::size_t pairs = 0;
  for (std::size_t a = 0; a < sizes.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      pairs += sizes[a] * sizes[b];
      for (std::size_t row = 0; row < combinations; ++row) {
        covered.insert({a, b, choice_of(row)[a], choice_of(row)[b]});
      }
    }
  }
  CHECK(covered.size() == pairs - lapack_msigns);
}

TEST_CASE("every combination works, and the exact ones reach the optimum") {
  const auto shape = GENERATE(sso::extents{26, 18}, sso::extents{17, 40});
  std::mt19937 random(1);
  const matrix W = oracle::gaussian(shape.rows, shape.cols, random);
  const std::array G{oracle::gaussian(shape.rows, shape.cols, random),
                     oracle::gaussian(shape.rows, shape.cols, random)};
  const auto outcomes = [&]<std::size_t... Row>(std::index_sequence<Row...>) {
    return std::array{run<Row>(W, G, std::make_index_sequence<sizes.size()>{})...};
  }(std::make_index_sequence<combinations>{});
  for (std::size_t row = 0; row < combinations; ++row) {
    CAPTURE(shape, row, choice_of(row));
    judge(choice_of(row), G, outcomes[row]);
  }
}
