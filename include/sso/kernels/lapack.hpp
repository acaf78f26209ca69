#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <span>
#include <type_traits>

#include <sso/core/matrix_view.hpp>
#include <sso/core/workspace.hpp>
#include <sso/kernels/copy.hpp>
#include <sso/kernels/lapack_routines.hpp>

// Factorisations in scratch memory. LAPACK sees a row-major matrix as its transpose.
namespace sso::kernels {
namespace detail {

/// Calls a routine in T's precision, and returns its status. Fortran takes numbers by address.
template <real T>
int call_lapack(auto* for_float, auto* for_double, auto... arguments) {
  const auto address = []<class A>(A& argument) {
    if constexpr (std::is_pointer_v<A>) {
      return argument;
    } else {
      return &argument;
    }
  };
  int status = 0;
  if constexpr (std::same_as<T, float>) {
    for_float(address(arguments)..., &status);
  } else {
    for_double(address(arguments)..., &status);
  }
  return status;
}

/// Asks `routine(work, size)` how much work space it wants, then runs it. Returns its status.
template <real T, class Routine>
int with_work_space(const Routine& routine) {
  T wanted = 0;
  routine(&wanted, -1);
  // A float cannot hold a large size exactly.
  const auto size = static_cast<int>(std::ceil(wanted * (1 + 2 * epsilon<T>))) + 1;
  scratch memory;
  return routine(memory.vector<T>(size).data(), size);
}

template <class T>
int stride_of(matrix_view<T> matrix) {
  return static_cast<int>(matrix.leading_dimension());
}

}  // namespace detail

template <real T>
struct singular_values {
  matrix_view<T> U;
  std::span<T> S;
  matrix_view<T> Vt;
  bool converged;
};

/// matrix = U diag(S) Vt, with S descending.
template <real T>
singular_values<T> thin_svd(matrix_view<const T> matrix, scratch& memory) {
  const index rank = std::min(matrix.rows, matrix.cols);
  const auto U = memory.matrix<T>(matrix.rows, rank);
  const auto S = memory.vector<T>(rank);
  const auto Vt = memory.matrix<T>(rank, matrix.cols);
  scratch inner;
  const auto a = inner.matrix<T>(matrix.rows, matrix.cols);
  const auto integers = inner.vector<int>(8 * rank);
  copy(a, matrix);
  const int status = detail::with_work_space<T>([&](T* work, int size) {
    return detail::call_lapack<T>(lapack::sgesdd, lapack::dgesdd, 'S', static_cast<int>(a.cols),
                                  static_cast<int>(a.rows), a.data, detail::stride_of(a), S.data(),
                                  Vt.data, detail::stride_of(Vt), U.data, detail::stride_of(U),
                                  work, size, integers.data());
  });
  return {U, S, Vt, status == 0};
}

/// Replaces the rows of a wide, row-major matrix by an orthonormal basis of their span, by QR.
template <real T>
void orthonormalize_rows(matrix_view<T> a) {
  const auto length = static_cast<int>(a.cols);
  const auto count = static_cast<int>(a.rows);
  scratch memory;
  const auto reflectors = memory.vector<T>(count);
  detail::with_work_space<T>([&](T* work, int size) {
    return detail::call_lapack<T>(lapack::sgeqrf, lapack::dgeqrf, length, count, a.data,
                                  detail::stride_of(a), reflectors.data(), work, size);
  });
  detail::with_work_space<T>([&](T* work, int size) {
    return detail::call_lapack<T>(lapack::sorgqr, lapack::dorgqr, length, count, count, a.data,
                                  detail::stride_of(a), reflectors.data(), work, size);
  });
}

}  // namespace sso::kernels
