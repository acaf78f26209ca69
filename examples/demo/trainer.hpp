// The network, its optimizer and its data: all of the demo's use of the library.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <sso/model.hpp>

#include "corpus.hpp"
#include "network.hpp"
#include "rules.hpp"

namespace demo {

struct step_record {
  double loss = 0;
  double gradient_norm = 0;
  double msign_calls = 0;  // for each hidden matrix
  double seconds = 0;
  double optimizer_seconds = 0;
};

class trainer {
 public:
  static constexpr architecture size = {};
  static constexpr std::size_t batch_size = 256;
  static constexpr std::size_t held_out_size = 16384;

  trainer(const recipe& chosen, const corpus& text, std::unique_ptr<sso::ranks<float>> peers)
      : seed_(chosen.seed),
        text_(text),
        model_({.clip_norm = 1, .schedule = sso::warmup_cosine(chosen.steps / 20, chosen.steps)},
               std::move(peers)),
        hidden_(add_hidden_group(model_, chosen)) {
    auto& outer = model_.add_group("outer", sso::adamw<float>({.learning_rate = 0.003}));
    auto& gains =
        model_.add_group("gains", sso::adamw<float>({.learning_rate = 0.003, .weight_decay = 0}));
    auto random = generator(seed_, 0);
    network_.visit([&](const std::string& name, weight<float>& W, kind use) {
      if (use == kind::gain) {
        model_.add(gains, name, W.value);
      } else if (use == kind::embedding || use == kind::head) {
        randomize(W.value, use == kind::embedding ? 1 : 0.01, random);
        model_.add(outer, name, W.value);
      } else {
        randomize(W.value, 0.5 / std::sqrt(W.value.shape(1)), random);
        const auto parts = sso::split::even(use == kind::fused_pair ? 2 : 1);
        model_.add(hidden_, name, W.value, {.outputs = parts});
      }
      gradients_.push_back({name, W.gradient});
    });
  }

  sso::model<float>& model() { return model_; }
  [[nodiscard]] bool is_hidden(const sso::logical_matrix<float>& matrix) const {
    return matrix.group == &hidden_;
  }

  step_record step() {
    using clock = std::chrono::steady_clock;
    const auto seconds_since = [](clock::time_point start) {
      return std::chrono::duration<double>(clock::now() - start).count();
    };
    const auto start = clock::now();
    const examples batch = text_.batch(seed_, model_.step_count(), batch_size);
    // The model takes the mean over the ranks, and their shares may differ in size.
    const float scale = static_cast<float>(model_.peers().count()) / batch_size;
    const double loss = total(network_.backpropagate(own_share(batch), scale)) / batch_size;

    const auto optimizer_start = clock::now();
    const auto report = model_.step(gradients_);
    const auto hidden =
        std::ranges::count(model_.matrices(), &hidden_, &sso::logical_matrix<float>::group);
    return {loss, report.gradient_norm, static_cast<double>(report.msign_calls) / hidden,
            seconds_since(start), seconds_since(optimizer_start)};
  }

  double held_out_loss() {
    const examples all = text_.held_out(held_out_size);
    double loss = 0;
    for (auto rest = own_share(all); !rest.empty();) {
      const auto batch = rest.first(std::min(batch_size, rest.size()));
      loss += network_.loss(batch);
      rest = rest.subspan(batch.size());
    }
    return total(loss) / all.size();
  }

  // Goes on from the start of the held-out text.
  std::string sample(std::size_t length) {
    auto random = generator(seed_, UINT64_MAX);
    std::string text(text_.held_out(1).front());
    while (text.size() < length) {
      const std::array context{std::string_view(text).substr(text.size() - size.context)};
      const auto& odds = network_.predict(context).storage();
      text += static_cast<char>(std::discrete_distribution<>(odds.begin(), odds.end())(random));
    }
    return text;
  }

  double total(double own) {
    model_.peers().sum({&own, 1});
    return own;
  }

 private:
  static void randomize(matrix<float>& W, double deviation, std::mt19937_64& random) {
    std::normal_distribution<double> normal(0, deviation);
    for (float& value : W.storage()) value = static_cast<float>(normal(random));
  }

  [[nodiscard]] std::span<const std::string_view> own_share(const examples& all) const {
    const auto bound = [&](std::size_t rank) { return all.size() * rank / model_.peers().count(); };
    const std::size_t rank = model_.peers().rank();
    return std::span(all).subspan(bound(rank), bound(rank + 1) - bound(rank));
  }

  std::uint64_t seed_;
  const corpus& text_;
  network<float> network_{size};
  sso::model<float> model_;
  sso::any_group<float>& hidden_;
  std::vector<sso::named_gradient<float>> gradients_;
};

}  // namespace demo
