// Brings state to rank 0 one field at a time, so that no rank ever holds all of it.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <variant>

#include <sso/model/model.hpp>

namespace sso::checkpoint {

// Rank 0 calls `fetch`, while the others wait in `serve` until rank 0's source is destroyed.
template <class T>
class state_source {
 public:
  explicit state_source(const model<T>& trained) : model_(trained) {}
  state_source(const state_source&) = delete;
  state_source& operator=(const state_source&) = delete;
  ~state_source() {
    if (model_.peers().rank() == 0) announce({-1, -1});
  }

  // Another rank's field is a copy, which lasts until the next call.
  state_field<T> fetch(std::size_t number, std::size_t field) {
    const auto& matrix = model_.matrices()[number];
    if (model_.owns(matrix)) return matrix.state->fields()[field];
    borrowed_ = matrix.group->make_state(1, 1);
    announce({static_cast<double>(number), static_cast<double>(field)});
    return transfer(matrix.owner, borrowed_->fields()[field]);
  }

  void serve() {
    for (auto wanted = announce({}); wanted[0] >= 0; wanted = announce({})) {
      const auto& matrix = model_.matrices()[static_cast<std::size_t>(wanted[0])];
      if (!model_.owns(matrix)) continue;
      transfer(matrix.owner, matrix.state->fields()[static_cast<std::size_t>(wanted[1])]);
    }
  }

 private:
  // A matrix's number and a field's. The other ranks add zeros, and so learn rank 0's.
  std::array<double, 2> announce(std::array<double, 2> request) {
    model_.peers().sum(request);
    return request;
  }

  state_field<T> transfer(int owner, state_field<T> field) {
    const auto collect = [&](auto* values, std::size_t count) {
      model_.peers().collect(owner, std::as_writable_bytes(std::span(values, count)));
    };
    std::visit(
        [&](auto* value) {
          if constexpr (requires { value->shape(); }) {
            auto shape = value->shape();
            collect(shape.data(), shape.size());
            value->resize(shape);
            collect(value->data(), value->size());
          } else {
            collect(value, 1);
          }
        },
        field.value);
    return field;
  }

  const model<T>& model_;
  any_group<T>::state_pointer borrowed_;
};

}  // namespace sso::checkpoint
