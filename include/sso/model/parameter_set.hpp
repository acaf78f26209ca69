// A model's groups and named parameters, and the checks on registering them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <sso/core/overlap.hpp>
#include <sso/model/group.hpp>
#include <sso/model/parameter.hpp>
#include <sso/model/placement.hpp>

namespace sso {

template <class T>
class parameter_set {
 public:
  // The reference lasts as long as the model.
  template <update_rule<T> Rule>
  group<Rule>& add_group(const std::string& name, const Rule& rule) {
    require_open(name);
    for (const auto& other : groups_) {
      if (other->name() == name) throw error("there is already a group named " + name);
    }
    groups_.push_back(std::make_unique<group<Rule>>(name, rule));
    return static_cast<group<Rule>&>(*groups_.back());
  }

  // The weights stay the caller's, and must stay where they are.
  void add(any_group<T>& to, const std::string& name, const tensor_view<T>& weights,
           const parameter_layout& layout = {}) {
    require_open(name);
    if (std::ranges::none_of(groups_, [&](const auto& own) { return own.get() == &to; })) {
      throw error(name + ": the group " + to.name() + " belongs to another model");
    }
    const slicing slices = detail::naming(name, [&] {
      require_new(name, weights);
      slicing result(weights.shape(), layout);
      if (!to.elementwise()) require_matrices(weights, result, layout);
      return result;
    });
    numbers_.emplace(name, parameters_.size());
    parameters_.push_back({name, weights, slices, matrices_.size()});
    for (index i = 0; i < slices.count(); ++i) {
      const auto W = slices.matrix(weights, i);
      matrices_.push_back({.name = slices.count() > 1 ? name + '[' + std::to_string(i) + ']' : name,
                           .group = &to,
                           .weights = W,
                           .cost = to.elementwise() ? placement::elementwise_cost(W.rows, W.cols)
                                                    : placement::matrix_cost(W.rows, W.cols)});
    }
  }

  [[nodiscard]] const auto& groups() const { return groups_; }
  [[nodiscard]] const std::vector<parameter<T>>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<logical_matrix<T>>& matrices() const { return matrices_; }

  [[nodiscard]] const any_group<T>& group_of(const parameter<T>& own) const {
    return *matrices_[own.first_matrix].group;
  }

  // The same text for parameters that are stepped alike. Checkpoints hold it, and ranks compare it.
  [[nodiscard]] std::string describe(const parameter<T>& own) const {
    return "shape " + detail::shape_text(own.weights.shape()) + ", group " + group_of(own).name() +
           ", " + own.slices.describe();
  }

  // Whether `init` or a load has given the matrices their state.
  [[nodiscard]] bool started() const { return started_; }
  void require_started() const {
    if (!started_) {
      throw error(
          "the model has no state yet: call init(sso::rescale) for fresh weights, "
          "init(sso::keep_norm) for pretrained ones, or load a checkpoint");
    }
  }

 protected:
  // Points each matrix at its part of a gradient; those without one are left inactive.
  void bind(std::span<const named_gradient<T>> gradients) {
    for (auto& matrix : matrices_) matrix.active = false;
    for (const auto& [name, values] : gradients) {
      const auto found = numbers_.find(name);
      if (found == numbers_.end())
        throw error("there is a gradient but no parameter named " + name);
      const parameter<T>& own = parameters_[found->second];
      if (values.data() == nullptr) continue;
      if (matrices_[own.first_matrix].active) throw error(name + " has two gradients");
      if (values.shape() != own.weights.shape()) {
        throw error(name + " has shape " + detail::shape_text(own.weights.shape()) +
                    ", but its gradient has " + detail::shape_text(values.shape()));
      }
      for (index i = 0; i < own.slices.count(); ++i) {
        matrices_[own.first_matrix + i].gradient = own.slices.matrix(values, i);
        matrices_[own.first_matrix + i].active = true;
      }
    }
  }

  std::vector<logical_matrix<T>> matrices_;
  bool started_ = false;

 private:
  void require_open(const std::string& name) const {
    if (started_) throw error("cannot add " + name + " after init or a load");
    if (name.empty()) throw error("groups and parameters need a name");
  }

  void require_new(const std::string& name, const tensor_view<T>& weights) const {
    if (numbers_.contains(name)) throw error("there is already a parameter of this name");
    if (weights.size() == 0 || weights.data() == nullptr) throw error("it has no elements");
    if (overlaps_itself(weights.as_matrix())) throw error("its strides repeat elements");
    for (const auto& other : parameters_) {
      if (overlap(weights.as_matrix(), other.weights.as_matrix())) {
        throw error("it shares memory with " + other.name +
                    "; register a tied weight once, with the sum of its gradients");
      }
    }
  }

  static void require_matrices(const tensor_view<T>& weights, const slicing& slices,
                               const parameter_layout& layout) {
    if (weights.shape().size() > 2 && layout.form == form::matrix) {
      throw error("say whether the shape " + detail::shape_text(weights.shape()) +
                  " is a kernel, {.form = sso::form::convolution}, or a stack of matrices, "
                  "{.form = sso::form::stack}");
    }
    for (index i = 0; i < slices.count() && !layout.allow_vector; ++i) {
      const auto W = slices.matrix(weights, i);
      if (W.rows == 1 || W.cols == 1) {
        throw error("the shape " + detail::shape_text(weights.shape()) +
                    " gives a vector or a scalar, not a matrix. Put it in an AdamW group, slice "
                    "a flat buffer into its matrices, or opt in with {.allow_vector = true}");
      }
    }
  }

  std::vector<std::unique_ptr<any_group<T>>> groups_;
  std::vector<parameter<T>> parameters_;
  std::map<std::string, std::size_t> numbers_;
};

}  // namespace sso
