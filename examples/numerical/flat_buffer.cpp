// Steps two matrices that are slices of one flat parameter buffer, as ODE and least-squares codes
// keep them. The problem is to factor a target as second · first.
#include <cstdio>
#include <random>
#include <sso/sso.hpp>
#include <vector>

constexpr sso::index inputs = 16, hidden = 4, outputs = 12;

// The buffer holds `first` by rows, then `second` by columns.
struct factors {
  sso::matrix_view<float> first, second;

  explicit factors(std::vector<float>& buffer)
      : first(sso::view(buffer.data(), hidden, inputs, sso::row_major)),
        second(sso::view(buffer.data() + hidden * inputs, outputs, hidden, sso::column_major)) {}
};

std::vector<float> random_buffer(unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal;
  std::vector<float> buffer(hidden * inputs + outputs * hidden);
  for (float& entry : buffer) entry = normal(engine);
  return buffer;
}

int main() {
  sso::optimizer<float> opt({.learning_rate = 0.05});
  auto solution = random_buffer(1), parameters = random_buffer(2), gradients = parameters;
  const factors truth(solution), W(parameters), G(gradients);

  // Factors on their spheres make a target that can be reached.
  auto target = xt::xtensor<float, 2>::from_shape({outputs, inputs}), residual = target;
  opt.init(truth.first);
  opt.init(truth.second);
  sso::assign(target, sso::matmul(truth.second, truth.first));

  auto first_state = opt.init(W.first);  // one optimizer, and a state for each matrix
  auto second_state = opt.init(W.second);
  for (int step = 0; step < 600; ++step) {
    sso::assign(residual, sso::matmul(W.second, W.first) - sso::view(target));
    sso::assign(G.first, sso::matmul(sso::transposed(W.second), sso::view(residual)));
    sso::assign(G.second, sso::matmul(sso::view(residual), sso::transposed(W.first)));
    opt.step(W.first, G.first, first_state);
    opt.step(W.second, G.second, second_state);
    opt.settings().learning_rate *= 0.992;
  }

  const double error = sso::norm(sso::view(residual)) / sso::norm(sso::view(target));
  std::printf("relative error %.4f\n", error);
  return error < 0.02 ? 0 : 1;
}
