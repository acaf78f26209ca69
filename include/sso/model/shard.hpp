// The matrices that this rank owns, and how work on them is spread over its threads.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <sso/model/parameter_set.hpp>
#include <sso/model/ranks.hpp>

namespace sso {

// A matrix's next weights and state, kept aside until those of all are known to be good.
template <class T>
struct staged_matrix {
  xt::xtensor<T, 2> weights;
  std::unique_ptr<any_state<T>> state;
  double init_factor = 1;

  matrix_view<T> allocate(extents shape) {
    weights = xt::xtensor<T, 2>::from_shape(std::array{shape.rows, shape.cols});
    return view(weights);
  }
};

template <class T>
class shard : public parameter_set<T> {
 public:
  explicit shard(std::unique_ptr<ranks<T>> peers) : peers_(std::move(peers)) {}

  [[nodiscard]] ranks<T>& peers() const { return *peers_; }
  [[nodiscard]] bool owns(const logical_matrix<T>& matrix) const {
    return matrix.owner == peers_->rank();
  }

  // Replaces all weights and state, or nothing. `stage` fills the entries of the owned matrices.
  template <class Stage>
  void replace(const Stage& stage) {
    deal();
    std::vector<staged_matrix<T>> staged(matrices_.size());
    peers_->together([&] { stage(staged); });

    std::vector<double> figures(2 * matrices_.size());
    for (const std::size_t i : owned_) {
      assign(matrices_[i].weights, view(staged[i].weights));
      matrices_[i].state = std::move(staged[i].state);
      figures[2 * i] = matrices_[i].state->radius();
      figures[(2 * i) + 1] = staged[i].init_factor;
    }
    peers_->share_weights(matrices_);
    peers_->sum(figures);
    for (std::size_t i = 0; i < matrices_.size(); ++i) {
      matrices_[i].radius = figures[2 * i];
      matrices_[i].init_factor = figures[(2 * i) + 1];
    }
    this->started_ = true;
  }

 protected:
  using parameter_set<T>::matrices_;

  // Calls `work(matrix, its number)` for each owned, active matrix, on this rank's threads.
  template <class Work>
  void for_each_active(const Work& work) {
    queue_.clear();
    queued_costs_.clear();
    for (const std::size_t i : owned_) {
      if (!matrices_[i].active) continue;
      queue_.push_back(i);
      queued_costs_.push_back(matrices_[i].cost);
    }
    placement::run(queued_costs_, [&](index place) {
      auto& matrix = matrices_[queue_[place]];
      detail::naming(matrix.name, [&] { work(matrix, queue_[place]); });
    });
  }

 private:
  void deal() {
    std::string outline;
    for (const auto& own : this->groups()) outline += own->policies();
    for (const auto& own : this->parameters()) outline += own.name + this->describe(own);
    peers_->require_same(outline, "list of groups and parameters");
    if (matrices_.empty()) throw error("the model has no parameters");
    std::vector<double> costs;
    costs.reserve(matrices_.size());
    for (const auto& matrix : matrices_) costs.push_back(matrix.cost);
    const auto owners = placement::deal(costs, peers_->count());
    owned_.clear();
    for (const std::size_t i : placement::costliest_first(costs)) {
      matrices_[i].owner = owners[i];
      matrices_[i].active = true;
      if (owns(matrices_[i])) owned_.push_back(i);
    }
  }

  std::unique_ptr<ranks<T>> peers_;
  std::vector<std::size_t> owned_;  // costliest first
  std::vector<std::size_t> queue_;
  std::vector<double> queued_costs_;
};

}  // namespace sso
