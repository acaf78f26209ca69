// Formulas beside the same work written by hand, with CBLAS calls and threaded loops. In double,
// where the library's products go to CBLAS too.
#include <memory>

#include <cblas.h>

#include "variant.hpp"

namespace {

struct operands {
  int m;
  int n;
  xt::xtensor<double, 2> X;
  xt::xtensor<double, 2> Y;
  xt::xtensor<double, 2> A;

  explicit operands(const recording& run)
      : m(static_cast<int>(run.rows)),
        n(static_cast<int>(run.cols)),
        X(sso::zeros<double>(run.rows, run.cols)),
        Y(X),
        A(sso::zeros<double>(run.rows, run.rows)) {
    sso::assign(X, run.matrix(run.weight));
    assign(A, gram(sso::view(X)));
  }
};

void average(operands& o) { sso::assign(o.Y, 0.9 * sso::view(o.Y) + 0.1 * sso::view(o.X)); }

void average_by_hand(operands& o) {
  double* const y = o.Y.data();
  const double* const x = o.X.data();
#pragma omp parallel for simd if (parallel : o.m * o.n >= 1 << 17)
  for (int i = 0; i < o.m * o.n; ++i) y[i] = 0.9 * y[i] + 0.1 * x[i];
}

void update(operands& o) {
  sso::assign(o.Y, 0.5 * sso::view(o.Y) + matmul(sso::view(o.A), sso::view(o.X)));
}

void update_by_hand(operands& o) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, o.m, o.n, o.m, 1, o.A.data(), o.m,
              o.X.data(), o.n, 0.5, o.Y.data(), o.n);
}

void square(operands& o) { assign(o.A, gram(sso::view(o.X))); }

void square_by_hand(operands& o) {
  double* const a = o.A.data();
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, o.m, o.n, 1, o.X.data(), o.n, 0, a, o.m);
  for (int i = 0; i < o.m; ++i) {
    for (int j = i + 1; j < o.m; ++j) a[i * o.m + j] = a[j * o.m + i];
  }
}

}  // namespace

variant_map expression_variants() {
  // Both sides of a pair work on the same memory.
  const auto timed = [shared =
                          std::make_shared<std::unique_ptr<operands>>()](void (*work)(operands&)) {
    return [=](const recording& run) -> replay {
      if (!*shared) *shared = std::make_unique<operands>(run);
      return [=](samples& taken) {
        for (int i = 0; i < 4; ++i) taken["seconds"].push_back(seconds_of([&] { work(**shared); }));
      };
    };
  };
  return {{"expression:b * M + (1 - b) * G", timed(average)},
          {"expression:b * M + (1 - b) * G by hand", timed(average_by_hand)},
          {"expression:a * Y + matmul(A, X)", timed(update)},
          {"expression:a * Y + matmul(A, X) by hand", timed(update_by_hand)},
          {"expression:gram(X)", timed(square)},
          {"expression:gram(X) by hand", timed(square_by_hand)}};
}
