// Fits y ≈ A x to noisy samples, in Eigen, where the operator's gain ‖A‖₂ is known beforehand.
#include <Eigen/Eigenvalues>
#include <cmath>
#include <cstdio>
#include <sso/interop/eigen.hpp>
#include <sso/sso.hpp>

int main() {
  constexpr int outputs = 12, inputs = 8, samples = 200, steps = 400;
  constexpr double gain = 3;

  Eigen::MatrixXd truth = Eigen::MatrixXd::Random(outputs, inputs);
  truth *= gain / truth.operatorNorm();
  const Eigen::MatrixXd X = Eigen::MatrixXd::Random(inputs, samples);
  const Eigen::MatrixXd Y = truth * X + 0.05 * Eigen::MatrixXd::Random(outputs, samples);

  // The radius is radius_scale · √(rows / cols).
  sso::optimizer<double> opt(
      {.retraction = {.radius_scale = gain * std::sqrt(double{inputs} / outputs)}});
  Eigen::MatrixXd A = Eigen::MatrixXd::Random(outputs, inputs);
  auto state = opt.init(sso::view(A));

  for (int step = 0; step < steps; ++step) {
    const Eigen::MatrixXd gradient = (A * X - Y) * X.transpose();
    // A step's length does not shrink with the gradient, so the rate has to.
    opt.settings().learning_rate = 0.05 * (steps - step) / steps;
    opt.step(sso::view(A), sso::view(gradient), state);
  }
  opt.retract(sso::view(A), state);  // a step ends near the sphere; this puts A on it

  const double fitted_gain = A.operatorNorm();
  const double error = (A - truth).norm() / truth.norm();
  std::printf("gain %.6f, relative error %.4f\n", fitted_gain, error);
  return std::abs(fitted_gain / gain - 1) < 1e-3 && error < 0.02 ? 0 : 1;
}
