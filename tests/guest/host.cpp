// A good guest: a step leaves the host's threads, floating-point mode and output alone.
#include <omp.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <cstdio>
#include <sso/sso.hpp>
#include <thread>
#include <vector>

#include "guest/problem.hpp"
#include "support/catch.hpp"

extern "C" int openblas_get_num_threads() __attribute__((weak));

namespace {

// Large enough for the kernels to start threads.
guest::problem large(unsigned seed) { return {400 + seed, 96, seed}; }

template <class Launch>
void check_side_by_side(Launch launch) {
  static const std::array problems{large(1), guest::problem(9, 30), guest::problem(40, 7),
                                   large(2)};
  static const std::array alone{problems[0].solved(), problems[1].solved(), problems[2].solved(),
                                problems[3].solved()};
  std::array<std::vector<double>, problems.size()> results;
  launch(problems.size(), [&](std::size_t i) { results[i] = problems[i].solved(); });
  for (std::size_t i = 0; i < problems.size(); ++i) {
    CHECK(guest::distance(results[i], alone[i]) < 1e-8);
  }
}

void step_in_every_precision() {
  auto p = large(1);
  p.weight = p.solved();
#ifdef SSO_USE_ONEDNN
  if (!sso::has_fast_bfloat16()) return;
  const sso::optimizer<double, sso::msign_precision<sso::bfloat16>> fast({});
  const auto W = sso::view(p.weight.data(), p.rows, p.cols, sso::row_major);
  auto state = fast.init(W);
  fast.step(W, sso::view(p.gradient.data(), p.rows, p.cols, sso::row_major), state);
#endif
}

struct host_settings {
  int threads = omp_get_max_threads();
  int dynamic = omp_get_dynamic();
  int levels = omp_get_max_active_levels();
  int blas_threads = openblas_get_num_threads != nullptr ? openblas_get_num_threads() : 0;
  int rounding = std::fegetround();
  int traps = fegetexcept();
  int threads_flushing = count_threads_flushing();

  static int count_threads_flushing() {
    int count = 0;
#pragma omp parallel reduction(+ : count)
    {
      const volatile float subnormal = 1e-40F;
      count += subnormal / 2 == 0 ? 1 : 0;
    }
    return count;
  }
  bool operator==(const host_settings&) const = default;
};

}  // namespace

TEST_CASE("optimizers on different threads do not interfere") {
  check_side_by_side([](std::size_t count, auto solve) {
    std::vector<std::jthread> threads(count);
    for (std::size_t i = 0; i < count; ++i) threads[i] = std::jthread(solve, i);
  });
}

TEST_CASE("a step works inside the host's OpenMP region") {
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(GENERATE(1, 2));
  check_side_by_side([](std::size_t count, auto solve) {
#pragma omp parallel for num_threads(2)
    for (std::size_t i = 0; i < count; ++i) solve(i);
  });
  omp_set_max_active_levels(levels);
}

TEST_CASE("a step keeps the host's thread counts and floating-point mode") {
  const host_settings original;
  std::fesetround(GENERATE(FE_TONEAREST, FE_TOWARDZERO));
  const host_settings before;
  step_in_every_precision();
  const host_settings after;
  std::fesetround(original.rounding);
  CHECK(after == before);
  CHECK(after.threads_flushing == 0);
}

TEST_CASE("a step prints nothing") {
  const int stream = GENERATE(STDOUT_FILENO, STDERR_FILENO);
  std::FILE* capture = std::tmpfile();
  REQUIRE(capture != nullptr);
  std::fflush(nullptr);
  const int saved = dup(stream);
  dup2(fileno(capture), stream);
  step_in_every_precision();
  std::fflush(nullptr);
  dup2(saved, stream);
  close(saved);
  CHECK(lseek(fileno(capture), 0, SEEK_END) == 0);
  std::fclose(capture);
}

TEST_CASE("build_info names the BLAS, the SIMD level and the threads") {
  const auto build = sso::build_info();
  CHECK(build.threads == omp_get_max_threads());
  if (openblas_get_num_threads != nullptr) CHECK_THAT(build.blas, ContainsSubstring("OpenBLAS"));
#if defined(__AVX512F__)
  CHECK_THAT(build.simd, ContainsSubstring("avx512"));
#elif defined(__AVX2__)
  CHECK_THAT(build.simd, ContainsSubstring("avx2"));
#else
  CHECK(!build.simd.empty());
#endif
}
