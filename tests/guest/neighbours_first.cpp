// Other libraries' headers, then ours. neighbours_last.cpp has the other order, and linking the two
// shows that no header defines anything twice.
#include <cblas.h>
#include <lapacke.h>
#include <Eigen/Dense>

#include "guest/all_doors.hpp"
#include "support/catch.hpp"

TEST_CASE("<cblas.h>, <lapacke.h> and Eigen can come before our headers") {
  const Eigen::MatrixXd A = Eigen::MatrixXd::Random(40, 30);
  Eigen::MatrixXd ours(40, 40), theirs(40, 40);
  sso::assign(sso::view(ours), sso::gram(sso::view(A)));
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, 40, 40, 30, 1, A.data(), 40, A.data(), 40, 0,
              theirs.data(), 40);
  CHECK(ours.isApprox(theirs));
}
