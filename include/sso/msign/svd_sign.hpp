#pragma once

#include <algorithm>
#include <string>

#include <sso/kernels/lapack.hpp>
#include <sso/msign/concept.hpp>

namespace sso {

/// U V^T from LAPACK's thin SVD. Singular values that are rounding noise count as zero.
struct svd_sign {
  using role = sso::role::msign;

  template <real P>
  static void apply(iterate<P>& X) {
    scratch memory;
    const auto svd = kernels::thin_svd(X.matrix().operand, memory);
    const double noise = 4 * epsilon<P> * svd.S[0];
    const index rank = std::ranges::count_if(svd.S, [&](P value) { return value > noise; });
    X.advance(matmul(svd.U.block(0, 0, svd.U.rows, rank), svd.Vt.block(0, 0, rank, svd.Vt.cols)));
  }

  static std::string name() { return "svd_sign"; }
};

}  // namespace sso
