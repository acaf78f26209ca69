#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <sso/root/concept.hpp>

namespace sso {

/// Jianlin Su's iteration: lambda <- lambda - h(lambda) <Z, Phi> / min(m, n), from the projection.
template <int Iterations = 20>
struct fixed_point {
  using role = sso::role::root;
  using settings = root_settings;
  static constexpr int iterations = detail::iterations<Iterations>();

  template <class Problem>
  static auto solve(Problem& problem, const auto& step) {
    double lambda = 0;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      const double h = problem.h(lambda);
      if (std::abs(h) <= step.settings.tolerance) return problem.conclude(status::converged);
      lambda -= h * problem.nuclear_norm() / static_cast<double>(problem.shape().rows);
      lambda = std::clamp(lambda, -Problem::lambda_limit, Problem::lambda_limit);
    }
    return problem.conclude(status::out_of_iterations);
  }

  static std::string name() { return detail::with_count("fixed_point", Iterations); }
};

}  // namespace sso
