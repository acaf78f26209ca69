// Learns a recurrence h ← A h from a system that stretches some states by 5%, as a free fit would.
// On a sphere of radius 0.95, A is a contraction after every step of training.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <sso/sso.hpp>

using matrix = xt::xtensor<double, 2>;

// The larger singular value of a 2×2 matrix, in closed form.
double spectral_norm(const matrix& A) {
  return (std::hypot(A(0, 0) + A(1, 1), A(0, 1) - A(1, 0)) +
          std::hypot(A(0, 0) - A(1, 1), A(0, 1) + A(1, 0))) /
         2;
}

int main() {
  constexpr double radius = 0.95, rate = 0.02;
  const matrix system{{0.84, -0.3}, {0.63, 0.4}};  // singular values 1.05 and 0.5

  matrix before = matrix::from_shape({2, 64});
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  for (double& entry : before) entry = normal(engine);
  matrix after = before, residual = before;
  sso::assign(after, sso::matmul(sso::view(system), sso::view(before)));

  sso::optimizer<double> opt({.learning_rate = rate, .retraction = {.radius_scale = radius}});
  matrix A{{0.1, 0.9}, {-0.3, 0.2}}, gradient = A;
  auto state = opt.init(A);

  double largest = 0;
  for (int step = 0; step < 500; ++step) {
    sso::assign(residual, sso::matmul(sso::view(A), sso::view(before)) - sso::view(after));
    sso::assign(gradient, sso::matmul(sso::view(residual), sso::transposed(sso::view(before))));
    opt.step(A, gradient, state);
    largest = std::max(largest, spectral_norm(A));
    if (step >= 200) opt.settings().learning_rate *= 0.98;
  }
  opt.retract(A, state);

  // The retraction comes before the update, whose norm is at most 1.02 · rate · radius. Choose
  // the two so that this bound is below 1, and A is safe to use at any point of the training.
  constexpr double bound = radius * (1.001 + 1.02 * rate);
  const double misfit = sso::norm(sso::view(A) - sso::view(system));  // 0.1 at best
  std::printf("norm at most %.4f in training (bound %.4f), %.4f after retract; misfit %.3f\n",
              largest, bound, spectral_norm(A), misfit);
  return largest <= bound && std::abs(spectral_norm(A) - radius) < 1e-3 && misfit < 0.11 ? 0 : 1;
}
