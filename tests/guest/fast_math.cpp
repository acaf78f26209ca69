// Built with -ffast-math, under which std::isnan and x != x are always false.
#include <cstdint>
#include <cstring>
#include <sso/sso.hpp>
#include <type_traits>
#include <vector>

#include "guest/problem.hpp"
#include "support/catch.hpp"

static_assert(__FINITE_MATH_ONLY__ == 1);

namespace {

// Copied as bytes from a volatile, so that the compiler cannot assume the value away.
template <class T>
void poison(T& target, std::uint64_t double_bits, std::uint32_t float_bits) {
  const volatile std::uint64_t hidden = sizeof(T) == 8 ? double_bits : float_bits;
  const auto bits =
      static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(hidden);
  std::memcpy(&target, &bits, sizeof(T));
}

}  // namespace

TEMPLATE_TEST_CASE("under -ffast-math, NaN and infinity are still refused", "", float, double) {
  const guest::problem p(13, 11);
  std::vector<TestType> weight(p.weight.begin(), p.weight.end());
  std::vector<TestType> gradient(p.gradient.begin(), p.gradient.end());
  const auto W = sso::view(weight.data(), p.rows, p.cols, sso::row_major);
  const auto G = sso::view(gradient.data(), p.rows, p.cols, sso::column_major);
  sso::optimizer<TestType> opt({});
  auto state = opt.init(W);
  opt.step(W, G, state);

  auto& victim = (GENERATE(true, false) ? gradient : weight)[GENERATE(0, 70, 142)];
  const bool infinite = GENERATE(true, false);
  poison(victim, infinite ? 0xfff0000000000000 : 0x7ff8000000000000,
         infinite ? 0xff800000 : 0x7fc00000);
  const auto before = weight;
  CHECK_THROWS_AS(opt.step(W, G, state), sso::error);
  CHECK(std::memcmp(weight.data(), before.data(), weight.size() * sizeof(TestType)) == 0);
  CHECK(state.step == 1);

  victim = 0;
  poison(opt.settings().learning_rate, 0x7ff8000000000000, 0);
  CHECK_THROWS_WITH(opt.step(W, G, state), ContainsSubstring("learning_rate"));
}

TEMPLATE_TEST_CASE("under -ffast-math, a step is right at any scale", "", float, double) {
  const TestType scale = GENERATE(1e-25F, 1.0F, 1e25F);
  xt::xtensor<TestType, 2> W{{1, 0}, {0, 0.5}};
  const xt::xtensor<TestType, 2> G{{-3 * scale, scale}, {scale, scale}};
  const sso::optimizer<TestType> opt({.learning_rate = 0.1});
  auto state = opt.init(W);
  opt.step(W, G, state);
  // The tangent direction of steepest descent is [[0, 1], [1, 0]].
  CHECK(guest::distance({W.begin(), W.end()}, {1, -0.1, -0.1, 0.5}) < 2e-3);
}
