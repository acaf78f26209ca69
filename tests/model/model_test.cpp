// Steps of a whole model, against the same matrices stepped one by one and against formulas.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <sstream>
#include <vector>

#include "support/catch.hpp"
#include "toy.hpp"

namespace {

using test::rule;
using test::toy;

// AdamW on one number, as its paper states it.
struct scalar_adamw {
  double m = 0, v = 0, t = 0;

  double step(double w, double g, double rate) {
    t += 1;
    m = (0.9 * m) + (0.1 * g);
    v = (0.95 * v) + (0.05 * g * g);
    const double update =
        m / (1 - std::pow(0.9, t)) / (std::sqrt(v / (1 - std::pow(0.95, t))) + 1e-8);
    return w - (rate * (update + (0.1 * w)));
  }
};

double global_norm(const toy::tensors& tensors) {
  double squares = 0;
  for (const auto& [name, values] : tensors) {
    for (const double value : values) squares += value * value;
  }
  return std::sqrt(squares);
}

}  // namespace

TEST_CASE("a model steps as its parts would alone, with its schedule and its clipping") {
  toy whole(rule::sso);
  auto apart = whole.weights;
  const auto qkv = [](auto& tensors, sso::index first, sso::index count) {
    return sso::view(tensors.at("qkv").data() + first, count, 6, {1, 12});
  };
  const auto expert = [](auto& tensors) {
    return sso::view(&tensors.at("experts")[28], 3, 4, {8, 1});
  };
  const auto step_q = test::step_alone(qkv(apart, 0, 6));
  const auto step_v = test::step_alone(qkv(apart, 9, 3));
  const auto step_expert = test::step_alone(expert(apart));
  scalar_adamw bias;
  whole.model.init(sso::rescale);

  const std::vector<double> factors{0.5, 1, 1, 0.55 + (0.45 * std::cos(std::numbers::pi / 8))};
  for (std::size_t step = 0; step < factors.size(); ++step) {
    auto G = whole.gradients();
    const auto scale = [&](double factor) {
      for (auto& [name, values] : G) {
        for (float& value : values) value = static_cast<float>(factor * value);
      }
    };
    scale(step == 1 ? 0.1 : 1);
    const auto given = G;
    const auto report = whole.step(G);
    CHECK(G == given);
    CHECK(report.gradient_norm == Approx(global_norm(G)));
    CHECK((report.clip_factor == 1) == (step == 1));
    CHECK(report.stepped == 11);
    CHECK(report.msign_calls >= 9);

    scale(std::min(1.0, 2 / global_norm(G)));
    step_q(qkv(G, 0, 6), 0.02 * factors[step]);
    step_v(qkv(G, 9, 3), 0.02 * factors[step]);
    step_expert(expert(G), 0.02 * factors[step]);
    apart["bias"][3] = bias.step(apart["bias"][3], G["bias"][3], 0.01 * factors[step]);
  }
  CHECK(sso::max_abs(qkv(apart, 0, 6) - qkv(whole.weights, 0, 6)) < 1e-4);
  CHECK(sso::max_abs(qkv(apart, 9, 3) - qkv(whole.weights, 9, 3)) < 1e-4);
  CHECK(sso::max_abs(expert(apart) - expert(whole.weights)) < 1e-4);
  CHECK_THAT(whole.weights["bias"][3], WithinAbs(apart["bias"][3], 3e-7));
}

TEST_CASE("the caller chooses between rescaling and keeping the norms") {
  toy pretrained(rule::sso);
  const auto before = pretrained.weights;
  CHECK_THROWS_WITH(pretrained.train(1),
                    ContainsSubstring("sso::rescale") && ContainsSubstring("sso::keep_norm"));
  pretrained.model.init(sso::keep_norm);
  CHECK(pretrained.weights == before);

  pretrained.model.init(sso::keep_norm, [](const std::string& name) { return name != "plain"; });
  const auto& plain = pretrained.model.matrices().front();
  CHECK(pretrained.weights["qkv"] == before.at("qkv"));
  CHECK(plain.init_factor == Approx(pretrained.weights["plain"][0] / before.at("plain")[0]));
  std::ostringstream factor;
  factor.precision(4);
  factor << plain.init_factor;
  std::string text = sso::summary(pretrained.model);
  text.erase(
      std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
      text.end());
  CHECK_THAT(text, ContainsSubstring("plain hidden sphere 6x9 0.8165 " + factor.str() + '\n'));
  CHECK_THAT(text, ContainsSubstring("bias other adamw 7x1 - -\n"));
}

TEST_CASE("an init that fails changes no parameter") {
  toy broken(rule::sso);
  std::ranges::fill(broken.weights["conv"], 0.0F);
  const auto before = broken.weights;
  CHECK_THROWS_WITH(broken.model.init(sso::rescale), StartsWith("sso: conv: "));
  CHECK(broken.weights == before);
  CHECK_FALSE(broken.model.started());
}

TEST_CASE("a parameter without a gradient is skipped") {
  toy partial(rule::sso);
  partial.model.init(sso::rescale);
  partial.train(1);
  const auto before = partial.weights;
  auto G = partial.gradients();
  G.erase("qkv");
  G.erase("bias");
  CHECK(partial.model.step({{"qkv", sso::matrix_view<float>{}}}).stepped == 0);
  CHECK(partial.step(G).skipped == 4);
  for (const auto& [name, values] : before)
    CHECK((partial.weights[name] != values) == G.contains(name));
}

TEST_CASE("one bad input moves no parameter and no state") {
  toy hurt(rule::sso);
  toy spared(rule::sso);
  hurt.model.init(sso::rescale);
  spared.model.init(sso::rescale);
  for (auto& [name, weights] : hurt.weights) {
    auto G = hurt.gradients();
    const float kept = std::exchange(weights.back(), std::numeric_limits<float>::infinity());
    CHECK_THROWS_WITH(hurt.step(G), ContainsSubstring(name));
    weights.back() = kept;
    G[name].back() = std::numeric_limits<float>::quiet_NaN();
    CHECK_THROWS_WITH(hurt.step(G), ContainsSubstring(name) && ContainsSubstring("NaN"));
  }
  const auto G = hurt.gradients();
  const sso::named_gradient<float> bias{"bias", G.at("bias")};
  CHECK_THROWS_WITH(hurt.model.step({bias, {"plain", {G.at("plain").data(), {9, 6}}}}),
                    ContainsSubstring("(6, 9)") && ContainsSubstring("(9, 6)"));
  CHECK_THROWS_WITH(hurt.model.step({bias, {"typo", G.at("bias")}}), ContainsSubstring("typo"));
  CHECK_THROWS_WITH(hurt.model.step({bias, bias}), ContainsSubstring("two gradients"));
  hurt.model.groups().back()->schedule = [](std::uint64_t) { return -1.0; };
  CHECK_THROWS_WITH(hurt.step(G), ContainsSubstring("other: the schedule"));
  hurt.model.groups().back()->schedule = {};

  hurt.train(2);
  spared.train(2);
  CHECK(hurt.weights == spared.weights);
}

TEST_CASE("groups have their own settings and schedules") {
  sso::model<double> model({.schedule = sso::warmup(4)});
  std::vector<double> a{0}, b{0};
  const std::vector<double> slope{-3};
  auto& first = model.add_group("first", sso::adamw<double>({.learning_rate = 1}));
  auto& second = model.add_group("second", sso::adamw<double>({}));
  second.settings().learning_rate = 10;
  second.schedule = [](std::uint64_t step) { return 0.5 + static_cast<double>(step); };
  model.add(first, "a", a);
  model.add(second, "b", b);
  model.init(sso::rescale);
  model.step({{"a", slope}, {"b", slope}});
  CHECK(a[0] == Approx(0.25));
  CHECK(b[0] == Approx(5));
  second.settings().beta2 = 1;
  CHECK_THROWS_WITH(model.step({{"a", slope}}), ContainsSubstring("second: the setting beta2"));
}

TEST_CASE("the paper's schedule warms up and then falls to a tenth") {
  const auto factor = sso::warmup_cosine(10, 110);
  CHECK(factor(0) == Approx(0.1));
  CHECK(factor(9) == 1);
  CHECK(factor(60) == Approx(0.55));
  CHECK(factor(110) == 0.1);
  CHECK(factor(100000) == 0.1);
  CHECK_THROWS_AS(sso::warmup_cosine(11, 10), sso::error);
}

TEST_CASE("retract puts every matrix on its sphere") {
  toy trained(rule::sso);
  trained.model.init(sso::rescale);
  trained.train(3);
  trained.model.groups().front()->schedule = [](std::uint64_t) { return 0.0; };
  for (float& value : trained.weights["qkv"]) value *= 1.5F;
  const auto conv = std::exchange(trained.weights["conv"][0], std::nanf(""));
  const auto qkv = trained.weights["qkv"];
  CHECK_THROWS_WITH(trained.model.retract(), ContainsSubstring("conv"));
  CHECK(trained.weights["qkv"] == qkv);
  trained.weights["conv"][0] = conv;
  trained.model.retract();
  trained.train(1);
  for (const auto& matrix : trained.model.matrices()) {
    CHECK(matrix.last_report.sigma == Approx(matrix.radius).epsilon(1e-4));
  }
}

TEST_CASE("ranks get even loads, and threads go to kernels or to matrices but never to both") {
  CHECK(sso::placement::deal(std::vector<double>{1, 5, 2, 4, 2}, 2) == std::vector{1, 0, 1, 1, 0});

  const sso::index threads = sso::kernels::thread_count();
  std::vector<double> costs(2 * threads, sso::placement::matrix_cost(64, 768));
  costs.insert(costs.begin(), sso::placement::matrix_cost(4096, 4096));
  std::vector<sso::index> seen(costs.size());
  sso::placement::run(costs, [&](sso::index i) { seen[i] += sso::kernels::thread_count(); });
  CHECK(seen.front() == threads);
  CHECK(std::count(seen.begin() + 1, seen.end(), 1) == 2 * threads);
}
