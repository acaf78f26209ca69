// sso.hpp, and the policies that need LAPACK.
#pragma once

#include <sso/msign/qdwh.hpp>
#include <sso/msign/svd_sign.hpp>
#include <sso/sso.hpp>
#include <sso/triplet/svd_triplet.hpp>

namespace sso {

/// The paper's seven lines to the letter: power iteration, bisection, msign by SVD, no projection.
template <class T, class... Policies>
using textbook =
    optimizer<T, defaults<power_iteration<100>, bisection<60>, svd_sign, no_projection>,
              Policies...>;

}  // namespace sso
