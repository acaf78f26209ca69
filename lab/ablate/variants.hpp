// The variants that `./dev ablate` compares. To add some, add a policy to a list, or add a line.
#pragma once

#include <sso/ablation.hpp>
#include <sso/lapack.hpp>

namespace lab {

using sso::one_of;
using sso::product;

#ifdef SSO_USE_ONEDNN
using precisions = one_of<sso::msign_precision<float>, sso::msign_precision<sso::bfloat16>>;
#else
using precisions = one_of<sso::msign_precision<float>>;
#endif
using roots = one_of<sso::krylov<>, sso::brent<20>, sso::projected_root>;
using row_counts = one_of<sso::polar_express<5>, sso::default_msign, sso::polar_express<8>>;

// clang-format off
inline constexpr auto variants =
    product<float, roots, row_counts, precisions> +
    product<float, one_of<sso::bisection<20>, sso::illinois<20>, sso::brent<20, sso::warm_bracket>, sso::fixed_point<20>>> +
    product<float, one_of<sso::polar_express<6>, sso::zolo_express<>, sso::cans, sso::jordan, sso::you, sso::qdwh<>, sso::svd_sign>> +
    product<float, one_of<sso::power_iteration<20>, sso::power_iteration<100>, sso::svd_triplet>> +
    product<float, one_of<sso::schatten4, sso::no_projection>> +
    sso::variants<sso::paper<float>, sso::muon_sphere<float>, sso::textbook<float>>{};
// clang-format on

// What `--curves` draws.
using traced_roots = one_of<sso::krylov<>, sso::bisection<20>, sso::brent<20>, sso::illinois<20>,
                            sso::fixed_point<20>, sso::projected_root>;
using mapped_msigns = one_of<sso::default_msign, sso::zolo_express<>, sso::polar_express<5>,
                             sso::polar_express<6>, sso::polar_express<8>, sso::cans, sso::jordan,
                             sso::you, sso::cubic<12>, sso::zolo_pd<>, sso::qdwh<>, sso::svd_sign>;

}  // namespace lab
