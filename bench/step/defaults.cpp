// The default step and Muon, the step's phases, and the peak rate of products.
#include <numeric>

#include "variant.hpp"

namespace {

struct phase_times {
  double momentum = 0;
  double triplet = 0;
  double root = 0;
  double msign = 0;
};

phase_times& phases() {
  static phase_times times;
  return times;
}

/// Adds the time until it goes out of scope to a total.
struct stopwatch {
  double& total;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  ~stopwatch() {
    total += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

struct timed_ema : sso::ema {
  static auto direction(auto M, auto G, const auto& step) {
    const stopwatch watch{phases().momentum};
    return ema::direction(M, G, step);
  }
};

struct timed_lanczos : sso::lanczos<> {
  static auto find(auto W, auto u, auto v, const auto& step) {
    const stopwatch watch{phases().triplet};
    return lanczos::find(W, u, v, step);
  }
};

struct timed_krylov : sso::krylov<> {
  static auto solve(auto& problem, const auto& step) {
    const stopwatch watch{phases().root};
    return krylov::solve(problem, step);
  }
};

struct timed_msign {
  using role = sso::role::msign;

  static void apply(auto& X) {
    const stopwatch watch{phases().msign};
    sso::apply_msign<sso::default_msign>(X, {}, sso::difficulty<sso::default_msign>(X));
  }
};

template <class P>
replay phases_of(const recording& run) {
  using timed = sso::optimizer<float, timed_ema, timed_lanczos, timed_krylov, timed_msign,
                               sso::msign_precision<P>>;
  return [play = steps_of<timed>(run), steps = static_cast<double>(run.steps())](samples& taken) {
    samples own;
    phases() = {};
    play(own);
    const double total = std::reduce(own["seconds"].begin(), own["seconds"].end());
    const auto [momentum, triplet, root, msign] = phases();
    taken["seconds"].push_back(total / steps);
    taken["momentum"].push_back(momentum / steps);
    taken["triplet"].push_back(triplet / steps);
    taken["root"].push_back((root - msign) / steps);
    taken["msign"].push_back(msign / steps);
    taken["rest"].push_back((total - momentum - triplet - root) / steps);
  };
}

/// One general product of an m x m by an m x n matrix.
template <class P>
replay product_of(const recording& run) {
  return [&run](samples& taken) {
    sso::scratch memory;
    const auto W = sso::evaluated<P>(run.matrix(run.weight), memory);
    const auto square = sso::evaluated<P>(matmul(W, transposed(W)), memory);
    const auto result = memory.matrix<P>(W.rows, W.cols);
    taken["seconds"].push_back(seconds_of([&] { assign(result, matmul(square, W)); }));
  };
}

}  // namespace

variant_map default_variants() {
  return {{"bfloat16", steps_of<sso::optimizer<float, in_bfloat16>>},
          {"float", steps_of<sso::optimizer<float>>},
          {"muon", steps_of<sso::muon<float>>},
          {"phases:bfloat16", phases_of<sso::bfloat16>},
          {"phases:float", phases_of<float>},
          {"product:bfloat16", product_of<sso::bfloat16>},
          {"product:float", product_of<float>}};
}
