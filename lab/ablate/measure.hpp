// Runs one variant on one problem, and judges each step in float64.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <sso/ablation.hpp>
#include <sso/lapack.hpp>

#include "problem.hpp"
#include "table.hpp"

namespace lab {

struct outcome {
  sso::report report;
  matrix phi;
  exact_vector u;
  exact_vector v;
  double seconds = 0;
};

// Where `recording` copies Phi; null while a step is only timed.
inline matrix* recorded_phi = nullptr;

template <class Scale>
struct recording : Scale {
  static auto apply(const auto& phi, const auto& step) {
    if (recorded_phi != nullptr) sso::assign(*recorded_phi, phi);
    return Scale::apply(phi, step);
  }
};

template <class R>
using recorder =
    sso::optimizer<float, typename R::momentum, typename R::normalization, typename R::triplet,
                   typename R::retraction, typename R::root, typename R::msign,
                   typename R::precision, typename R::projection, recording<typename R::scale>>;

// Takes the step at least twice, unless it is slow, and keeps the least time: noise only adds.
inline void time_step(outcome& result, const std::function<void()>& reset,
                      const std::function<sso::report()>& step) {
  constexpr double enough = 0.01;
  constexpr double slow = 1;
  constexpr int most_runs = 10;
  double total = 0;
  for (int run = 0; run < most_runs && total < (run < 2 ? slow : enough); ++run) {
    reset();
    recorded_phi = run == 0 ? &result.phi : nullptr;
    const auto start = std::chrono::steady_clock::now();
    result.report = step();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    result.seconds = run == 0 ? taken.count() : std::min(result.seconds, taken.count());
    total += taken.count();
  }
  recorded_phi = nullptr;
}

inline figures judge(const step_input& input, const outcome& result) {
  const exact_matrix phi = result.phi;
  const exact_vector image = xt::linalg::dot(phi, result.v);
  return {.seconds = result.seconds,
          .msign_calls = static_cast<double>(result.report.msign_calls),
          .sigma_error = std::abs((result.report.sigma / input.exact.sigma) - 1),
          .residual = result.report.residual,
          .tangency = std::abs(xt::linalg::vdot(result.u, image)),
          .phi_norm = spectral_norm(phi),
          .descent = xt::sum(phi * input.M)() / input.exact.descent};
}

// The gradient is the momentum itself, so that every momentum policy gives the same direction.
template <class Optimizer>
figures measure(const problem& given) {
  const recorder<typename Optimizer::roles> optimizer({});
  matrix W = given.steps[0].W;
  // `init` finds the exact vectors, which a cold step must not be given.
  auto state = given.warm() ? optimizer.init(W, sso::keep_norm)
                            : optimizer.make_state(given.rows(), given.cols());
  state.radius = 1;
  figures total;
  const double share = 1 / static_cast<double>(given.steps.size() - (given.warm() ? 1 : 0));
  for (const step_input& input : given.steps) {
    state.momentum = input.M;
    const auto before = state;
    const auto reset = [&] {
      W = input.W;
      state = before;
    };
    const auto step = [&] { return optimizer.step(W, input.M, state); };
    if (given.warm() && &input == given.steps.data()) {
      step();
      continue;
    }
    outcome result{{}, matrix(W.shape()), {}, {}};
    time_step(result, reset, step);
    result.u = state.u;
    result.v = state.v;
    total.add(judge(input, result), share, share);
  }
  return total;
}

template <class Optimizer>
std::string label() {
  std::string name = sso::variant_name<Optimizer>();
  if (name == sso::variant_name<sso::paper<float>>()) return "paper";
  if (name == sso::variant_name<sso::muon_sphere<float>>()) return "muon_sphere";
  if (name == sso::variant_name<sso::textbook<float>>()) return "textbook";
  return name;
}

struct runnable_variants {
  std::vector<std::string> names;
  std::vector<figures (*)(const problem&)> runs;

  template <class... Optimizers>
  explicit runnable_variants(sso::variants<Optimizers...> all) {
    all.for_each([&]<class Optimizer>() {
      static_assert(std::same_as<typename Optimizer::value_type, float>,
                    "sso: ablate steps float weights; for a double msign, use msign_precision");
      if (std::ranges::count(names, label<Optimizer>()) > 0) return;
      names.push_back(label<Optimizer>());
      runs.push_back(&measure<Optimizer>);
    });
  }
};

}  // namespace lab
