#pragma once

#include <string>

#include <sso/kernels/lapack.hpp>
#include <sso/triplet/concept.hpp>

namespace sso {

/// The first triplet of LAPACK's thin SVD.
struct svd_triplet {
  using role = sso::role::triplet;

  template <real T>
  static top_value find(matrix_view<const T> W, matrix_view<T> u, matrix_view<T> v,
                        const auto& /*step*/) {
    scratch memory;
    const auto [U, S, Vt, converged] = kernels::thin_svd(W, memory);
    assign(u, U.block(0, 0, W.rows, 1));
    assign(v, transposed(Vt.block(0, 0, 1, W.cols)));
    return {S[0], converged};
  }

  static std::string name() { return "svd_triplet"; }
};

}  // namespace sso
