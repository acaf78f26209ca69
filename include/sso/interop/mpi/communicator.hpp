// The few MPI calls that sharding needs, on spans of any length.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include <sso/core/error.hpp>
#include <sso/core/scalar.hpp>

namespace sso::mpi {

// A duplicate of the host's communicator, so that our messages never meet the host's.
class communicator {
 public:
  explicit communicator(MPI_Comm host) {
    if (!running()) throw error("MPI is not running: call MPI_Init_thread first");
    MPI_Comm_dup(host, &handle_);
    // A lost message leaves the ranks with different weights, and no way to agree on an error.
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &size_);
  }
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;
  ~communicator() {
    if (running()) MPI_Comm_free(&handle_);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] int minimum(int value) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, handle_);
    return value;
  }

  void sum(std::span<double> values) const {
    in_pieces(values.size(), [&](std::size_t first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_DOUBLE, MPI_SUM, handle_);
    });
  }

  // `sums` is written on the root only.
  template <real T>
  void reduce(std::span<T> values, T* sums, int root) const {
    in_pieces(values.size(), [&](std::size_t first, int count) {
      MPI_Reduce(&values[first], rank_ == root ? sums + first : nullptr, count,
                 std::same_as<T, float> ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, root, handle_);
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) const {
    in_pieces(bytes.size(), [&](std::size_t first, int count) {
      MPI_Bcast(&bytes[first], count, MPI_BYTE, root, handle_);
    });
  }

  void broadcast_text(std::string& text, int root) const {
    std::size_t length = text.size();
    broadcast(std::as_writable_bytes(std::span(&length, 1)), root);
    text.resize(length);
    broadcast(std::as_writable_bytes(std::span(text)), root);
  }

  void copy(std::span<std::byte> bytes, int from, int to) const {
    in_pieces(bytes.size(), [&](std::size_t first, int count) {
      if (rank_ == from) MPI_Send(&bytes[first], count, MPI_BYTE, to, 0, handle_);
      if (rank_ == to)
        MPI_Recv(&bytes[first], count, MPI_BYTE, from, 0, handle_, MPI_STATUS_IGNORE);
    });
  }

 private:
  static bool running() {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started != 0 && finished == 0;
  }

  // MPI counts in int.
  template <class Call>
  static void in_pieces(std::size_t size, const Call& call) {
    constexpr std::size_t piece = std::size_t{1} << 27U;
    for (std::size_t first = 0; first < size; first += piece) {
      call(first, static_cast<int>(std::min(piece, size - first)));
    }
  }

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace sso::mpi
