// Our headers, then other libraries'.
#include "guest/all_doors.hpp"

#include <cblas.h>
#include <lapacke.h>

#include "support/catch.hpp"

TEST_CASE("<cblas.h> and <lapacke.h> can come after our headers") {
  const xt::xtensor<float, 2> A{{1, 2, 3}, {4, 5, 6}};
  CHECK(sso::inner(sso::view(A), sso::view(A)) == cblas_sdot(6, A.data(), 1, A.data(), 1));
}
