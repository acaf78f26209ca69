// What a model needs from the processes that share it. This base is one process, which has nothing
// to exchange; <sso/interop/mpi.hpp> has several. Every rank makes the same calls in the same
// order.
#pragma once

#include <cstddef>
#include <exception>
#include <span>
#include <string>

#include <sso/model/parameter.hpp>

namespace sso {

template <class T>
class ranks {
 public:
  using matrix_list = std::span<logical_matrix<T>>;

  virtual ~ranks() = default;

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int count() const { return 1; }

  // Runs `action`. If it throws on any rank, this throws on all, so that none is left waiting.
  template <class Action>
  void together(const Action& action) {
    std::exception_ptr failure;
    try {
      action();
    } catch (...) {
      failure = std::current_exception();
    }
    agree(failure);
  }

  // Throws on all ranks unless all give the same text; `subject` says what it describes.
  virtual void require_same(const std::string& /*text*/, const std::string& /*subject*/) {}
  // Replaces each value by its sum over the ranks.
  virtual void sum(std::span<double> /*values*/) {}
  // Makes a matrix active if it is on any rank, and gives its owner the mean gradient.
  virtual void average_gradients(matrix_list /*matrices*/) {}
  // Copies each active matrix from its owner to the other ranks.
  virtual void share_weights(matrix_list /*matrices*/) {}
  // Copies bytes from `owner` to rank 0. Only those two call it.
  virtual void collect(int /*owner*/, std::span<std::byte> /*bytes*/) {}

 protected:
  virtual void agree(const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  }
};

}  // namespace sso
