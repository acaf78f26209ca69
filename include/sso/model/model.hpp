// One object that steps all of a model's named parameters, or none of them.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <sso/model/schedule.hpp>
#include <sso/model/shard.hpp>

namespace sso {

struct rescale_t {};
inline constexpr rescale_t rescale;

struct model_settings {
  double clip_norm = 0;         // the most that all gradients together may measure; 0 for no limit
  sso::schedule schedule = {};  // none for a constant rate

  void validate() const {
    if (!is_finite(clip_norm) || clip_norm < 0) {
      throw error("clip_norm must be finite and not negative");
    }
  }
};

struct model_report {
  double gradient_norm = 0;  // before clipping
  double clip_factor = 1;
  index stepped = 0;  // logical matrices, AdamW's included
  index skipped = 0;
  index msign_calls = 0;
};

template <class T>
class model : public shard<T> {
  static_assert(std::same_as<T, float> || std::same_as<T, double>,
                "sso: a model's weights are float or double. Small updates would round away in "
                "half precision, so keep float master weights");

 public:
  explicit model(model_settings settings = {},
                 std::unique_ptr<ranks<T>> peers = std::make_unique<ranks<T>>())
      : shard<T>(std::move(peers)), settings_(std::move(settings)) {
    settings_.validate();
  }

  model_settings& settings() { return settings_; }
  [[nodiscard]] const model_settings& settings() const { return settings_; }

  // Steps taken so far, which is what the schedule is asked about.
  std::uint64_t& step_count() { return step_count_; }
  [[nodiscard]] std::uint64_t step_count() const { return step_count_; }

  // There is no default: rescaling ruins a pretrained model, and keeping the norms of a fresh one
  // gives up the radii that the method is built on.
  void init(rescale_t /*choice*/) {
    init(keep_norm, [](const std::string& /*name*/) { return false; });
  }
  void init(keep_norm_t choice) {
    init(choice, [](const std::string& /*name*/) { return true; });
  }

  // Keeps the norms of the parameters that `keeps` picks by name, and rescales the others.
  void init(keep_norm_t /*choice*/, const std::function<bool(const std::string&)>& keeps) {
    this->replace([&](std::vector<staged_matrix<T>>& staged) {
      std::vector<bool> keep;
      for (const auto& own : this->parameters()) {
        keep.insert(keep.end(), own.slices.count(), keeps(own.name));
      }
      this->for_each_active([&](logical_matrix<T>& matrix, std::size_t i) {
        const auto W = staged[i].allocate(matrix.weights.shape());
        assign(W, matrix.weights);
        const double before = norm(W);
        if (!is_finite(before)) throw error("the weights hold a NaN or an infinity");
        staged[i].state = matrix.group->init(W, keep[i]);
        if (before > 0) staged[i].init_factor = norm(W) / before;
      });
    });
    step_count_ = 0;
  }

  // A parameter whose gradient is left out, or has no data, is skipped.
  model_report step(std::span<const named_gradient<T>> gradients) {
    auto& peers = this->peers();
    peers.together([&] {
      this->require_started();
      begin_step();
      this->bind(gradients);
    });
    peers.average_gradients(this->matrices_);

    model_report result{.gradient_norm = gradient_norm()};
    if (settings_.clip_norm > 0 && result.gradient_norm > settings_.clip_norm) {
      result.clip_factor = settings_.clip_norm / result.gradient_norm;
    }
    on_all_ranks([&](logical_matrix<T>& matrix, std::size_t /*number*/) {
      matrix.group->check(matrix.weights, matrix.gradient, *matrix.state, result.clip_factor);
    });
    on_all_ranks([&](logical_matrix<T>& matrix, std::size_t /*number*/) {
      matrix.last_report =
          matrix.group->apply(matrix.weights, matrix.gradient, *matrix.state, result.clip_factor);
    });
    peers.share_weights(this->matrices_);
    ++step_count_;
    tally(result);
    return result;
  }

  model_report step(std::initializer_list<named_gradient<T>> gradients) {
    return step(std::span(gradients.begin(), gradients.size()));
  }

  // Puts every matrix exactly on its sphere, for export.
  void retract() {
    this->require_started();
    for (auto& matrix : this->matrices_) matrix.active = matrix.group->on_sphere();
    on_all_ranks([](logical_matrix<T>& matrix, std::size_t /*number*/) {
      detail::check_weight<T>(matrix.weights, true);
    });
    on_all_ranks([](logical_matrix<T>& matrix, std::size_t /*number*/) {
      matrix.group->retract(matrix.weights, *matrix.state);
    });
    this->peers().share_weights(this->matrices_);
  }

 private:
  template <class Work>
  void on_all_ranks(const Work& work) {
    this->peers().together([&] { this->for_each_active(work); });
  }

  void begin_step() {
    settings_.validate();
    for (const auto& own : this->groups()) {
      detail::naming(own->name(), [&] {
        const schedule& factor_at = own->schedule ? own->schedule : settings_.schedule;
        const double factor = factor_at ? factor_at(step_count_) : 1.0;
        if (!is_finite(factor) || factor < 0) {
          throw error("the schedule gives " + std::to_string(factor) + " at step " +
                      std::to_string(step_count_) + "; it must be finite and not negative");
        }
        own->begin_step(factor);
      });
    }
  }

  // Added up in the order of registration, so that threads and ranks do not change the bits.
  double gradient_norm() {
    norms_.assign(this->matrices_.size(), 0.0);
    on_all_ranks([&](logical_matrix<T>& matrix, std::size_t number) {
      norms_[number] = norm(matrix.gradient);
      if (!is_finite(norms_[number])) throw error("the gradient holds a NaN or an infinity");
    });
    this->peers().sum(norms_);
    double total = 0;
    for (const double part : norms_) total = std::hypot(total, part);
    return total;
  }

  void tally(model_report& result) {
    std::array<double, 1> calls{};
    for (const auto& matrix : this->matrices_) {
      ++(matrix.active ? result.stepped : result.skipped);
      if (matrix.active && this->owns(matrix)) calls[0] += matrix.last_report.msign_calls;
    }
    this->peers().sum(calls);
    result.msign_calls = static_cast<index>(calls[0]);
  }

  model_settings settings_;
  std::uint64_t step_count_ = 0;
  std::vector<double> norms_;
};

}  // namespace sso
