// Shards a model's steps over MPI. Every rank holds all the weights and its own gradients; a
// matrix's state, and its step, belong to one rank.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <sso/interop/mpi/communicator.hpp>
#include <sso/model/model.hpp>

namespace sso {

template <real T>
class mpi_ranks final : public ranks<T> {
  using matrix_list = ranks<T>::matrix_list;
  using bucket = std::span<logical_matrix<T>* const>;

 public:
  mpi_ranks(MPI_Comm communicator, index bucket_size)
      : world_(communicator), bucket_size_(bucket_size) {}

  [[nodiscard]] int rank() const override { return world_.rank(); }
  [[nodiscard]] int count() const override { return world_.size(); }

  void require_same(const std::string& text, const std::string& subject) override {
    std::string first = text;
    world_.broadcast_text(first, 0);
    this->together([&] {
      if (text != first) throw error("its " + subject + " differs from rank 0's");
    });
  }

  void sum(std::span<double> values) override { world_.sum(values); }

  void average_gradients(matrix_list matrices) override {
    // Before the sum, while it is still known which rank is at fault.
    this->together([&] {
      for (const auto& matrix : matrices) {
        if (matrix.active && !is_finite(max_abs(matrix.gradient))) {
          throw error(matrix.name + ": the gradient holds a NaN or an infinity");
        }
      }
    });
    activate_everywhere(matrices);
    T* mean = means_.data();
    for_each_bucket(matrices, [&](int owner, bucket members, std::span<T> packed) {
      for_each_part(members, packed.data(), [&](auto& matrix, matrix_view<T> part) {
        if (matrix.gradient.data == nullptr) {
          std::fill_n(part.data, part.size(), T{0});
        } else {
          assign(part, (1.0 / count()) * matrix.gradient);
        }
      });
      world_.reduce(packed, mean, owner);
      if (owner != rank()) return;
      for_each_part(members, mean, [](auto& matrix, auto part) { matrix.gradient = part; });
      mean += packed.size();
    });
  }

  void share_weights(matrix_list matrices) override {
    for_each_bucket(matrices, [&](int owner, bucket members, std::span<T> packed) {
      if (owner == rank()) {
        for_each_part(members, packed.data(),
                      [](auto& matrix, auto part) { assign(part, matrix.weights); });
      }
      world_.broadcast(std::as_writable_bytes(packed), owner);
      if (owner != rank()) {
        for_each_part(members, packed.data(),
                      [](auto& matrix, auto part) { assign(matrix.weights, part); });
      }
    });
  }

  void collect(int owner, std::span<std::byte> bytes) override { world_.copy(bytes, owner, 0); }

 private:
  // All ranks throw the error of the lowest that failed.
  void agree(const std::exception_ptr& failure) override {
    const int culprit = world_.minimum(failure ? rank() : count());
    if (culprit == count()) return;
    std::string cause = "an exception of unknown type";
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& thrown) {
      cause = detail::cause_of(thrown);
    } catch (...) {  // NOLINT(bugprone-empty-catch): `cause` says so already
    }
    world_.broadcast_text(cause, culprit);
    throw error("rank " + std::to_string(culprit) + ": " + cause);
  }

  // A rank without a gradient for an active matrix adds zeros to the mean.
  void activate_everywhere(matrix_list matrices) {
    votes_.clear();
    for (const auto& matrix : matrices) votes_.push_back(matrix.active ? 1 : 0);
    sum(votes_);
    std::size_t owned = 0;
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      if (!matrices[i].active) matrices[i].gradient = {};
      matrices[i].active = votes_[i] > 0;
      if (matrices[i].owner == rank()) owned += matrices[i].size();
    }
    means_.resize(owned);
  }

  // One owner's active matrices travel together, so that small ones share a message.
  template <class Exchange>
  void for_each_bucket(matrix_list matrices, const Exchange& exchange) {
    queue_.clear();
    for (auto& matrix : matrices) {
      if (matrix.active) queue_.push_back(&matrix);
    }
    std::ranges::stable_sort(queue_, {}, &logical_matrix<T>::owner);
    for (bucket rest = queue_; !rest.empty();) {
      const int owner = rest.front()->owner;
      std::size_t members = 0;
      index size = 0;
      while (members < rest.size() && rest[members]->owner == owner &&
             (members == 0 || size + rest[members]->size() <= bucket_size_)) {
        size += rest[members++]->size();
      }
      packed_.resize(std::max<std::size_t>(packed_.size(), size));
      exchange(owner, rest.first(members), std::span(packed_).first(size));
      rest = rest.subspan(members);
    }
  }

  template <class Action>
  static void for_each_part(bucket members, T* packed, const Action& action) {
    for (auto* const matrix : members) {
      action(*matrix, view(packed, matrix->weights.rows, matrix->weights.cols));
      packed += matrix->size();
    }
  }

  mpi::communicator world_;
  index bucket_size_;
  std::vector<logical_matrix<T>*> queue_;
  std::vector<double> votes_;
  std::vector<T> packed_;
  std::vector<T> means_;  // of this rank's matrices
};

// For a model's constructor. A message holds one matrix, or several of `bucket_size` elements in
// all.
template <real T>
std::unique_ptr<ranks<T>> over_mpi(MPI_Comm communicator = MPI_COMM_WORLD,
                                   index bucket_size = index{1} << 20) {
  return std::make_unique<mpi_ranks<T>>(communicator, bucket_size);
}

}  // namespace sso
