// Data in place: every way to hand over a matrix gives the step of plain row-major storage.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <sso/interop/eigen.hpp>
#include <sso/sso.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#include "guest/problem.hpp"
#include "support/catch.hpp"
#include "support/xtensor.hpp"

namespace {

using guest::problem;
using sso::index;

// Read by mistake, it spoils the result; written over, it shows in a count.
constexpr double outside = std::numeric_limits<double>::quiet_NaN();

template <class Storage>
index elements_set(const Storage& storage) {
  return std::count_if(storage.data(), storage.data() + storage.size(),
                       [](double x) { return !std::isnan(x); });
}

// Fills and reads W and G by their own indexing, so that a wrong view cannot cancel out.
template <class Weight, class Gradient, class Run>
void check_in_place(const problem& p, Weight&& W, Gradient&& G, Run run) {
  const auto each = [&](auto f) {
    for (index k = 0; k < p.rows * p.cols; ++k) f(k / p.cols, k % p.cols, k);
  };
  each([&](index i, index j, index k) {
    W(i, j) = p.weight[k];
    G(i, j) = p.gradient[k];
  });
  run(W, G);
  std::vector<double> weight, gradient;
  each([&](index i, index j, index) {
    weight.push_back(W(i, j));
    gradient.push_back(G(i, j));
  });
  CHECK(guest::distance(weight, p.solved()) < 1e-8);
  CHECK(gradient == p.gradient);
}

const auto directly = [](auto& W, const auto& G) { problem::run(W, G); };
const auto by_view = [](auto& W, const auto& G) { problem::run(sso::view(W), sso::view(G)); };

TEST_CASE("raw pointers with any strides are stepped in place, and nothing around them") {
  using shape = std::array<index, 2>;
  const auto [m, n] = GENERATE(shape{7, 5}, shape{5, 19}, shape{1, 9}, shape{9, 1}, shape{17, 17});
  const std::vector<shape> strides{{n, 1},     {1, m},         {n + 3, 1}, {1, m + 2}, {2 * n, 2},
                                   {3, 3 * m}, {2 * n + 1, 2}, {-n, 1},    {n, -1},    {-1, -m}};
  const index middle = 3 * m * n + 3 * (m + n) + 1;
  for (const auto& w : strides) {
    for (const auto& g : strides) {
      CAPTURE(m, n, w[0], w[1], g[0], g[1]);
      std::vector<double> weights(2 * middle, outside), gradients = weights;
      check_in_place({m, n}, sso::view(&weights[middle], m, n, {w[0], w[1]}),
                     sso::view(&gradients[middle], m, n, {g[0], g[1]}), directly);
      CHECK(elements_set(weights) == m * n);
      CHECK(elements_set(gradients) == m * n);
    }
  }
}

TEST_CASE("xtensor containers, adaptors and views are stepped in place") {
  using xt::layout_type;
  const problem p(6, 4);
  auto by_rows = xt::xtensor<double, 2>::from_shape({6, 4});
  auto by_columns = xt::xtensor<double, 2, layout_type::column_major>::from_shape({6, 4});
  check_in_place(p, by_rows, by_columns, directly);
  check_in_place(p, by_columns, by_rows, directly);
  check_in_place(p, xt::xarray<double>::from_shape({6, 4}), by_rows, directly);
  check_in_place(p, xt::xtensor_fixed<double, xt::xshape<6, 4>>(),
                 xt::xtensor_fixed<double, xt::xshape<6, 4>, layout_type::column_major>(),
                 directly);

  std::vector<double> first(24), second(24);
  const std::array<std::size_t, 2> shape{6, 4};
  check_in_place(p, xt::adapt<layout_type::column_major>(first, shape),
                 xt::adapt(second.data(), 24, xt::no_ownership(), shape), directly);

  auto wide = xt::xtensor<double, 2>::from_shape({4, 6});
  check_in_place(p, xt::transpose(wide), by_rows, directly);

  xt::xtensor<double, 3> stack({3, 14, 9}, outside);
  xt::xtensor<double, 2, layout_type::column_major> sheet({9, 7}, outside);
  auto stepped = xt::view(stack, 1, xt::range(1, 13, 2), xt::range(1, 9, 2));
  auto block = xt::view(sheet, xt::range(2, 8), xt::range(1, 5));
  check_in_place(p, stepped, block, directly);
  check_in_place(p, block, stepped, directly);
  CHECK(elements_set(stack) == 24);
  CHECK(elements_set(sheet) == 24);
}

TEST_CASE("an xarray that is no matrix is refused") {
  xt::xarray<double> cube = xt::xarray<double>::from_shape({2, 3, 4});
  CHECK_THROWS_AS(sso::view(cube), sso::error);
}

TEST_CASE("Eigen matrices, maps and blocks are stepped in place") {
  using row_major = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using strided = Eigen::Map<Eigen::MatrixXd, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;
  const problem p(6, 4);
  Eigen::MatrixXd plain(6, 4), wide(4, 6);
  check_in_place(p, plain, row_major(6, 4), by_view);
  check_in_place(p, row_major(6, 4), Eigen::ArrayXXd(6, 4), by_view);
  check_in_place(p, Eigen::Matrix<double, 6, 4>(), Eigen::Ref<Eigen::MatrixXd>(plain), by_view);
  check_in_place(p, wide.transpose(), plain, by_view);

  Eigen::MatrixXd sheet = Eigen::MatrixXd::Constant(9, 7, outside);
  std::vector<double> buffer(100, outside);
  check_in_place(p, sheet.block(2, 1, 6, 4), strided(&buffer[3], 6, 4, {15, 2}), by_view);
  check_in_place(p, strided(&buffer[3], 6, 4, {15, 2}), sheet.block<6, 4>(2, 1), by_view);
  CHECK(elements_set(sheet) == 24);
  CHECK(elements_set(buffer) == 24);

  // Eigen swaps the storage order of a block that is one row.
  sheet.setConstant(outside);
  check_in_place({1, 7}, sheet.row(3), Eigen::RowVectorXd(7), by_view);
  CHECK(elements_set(sheet) == 7);

  using read_only = sso::matrix_view<const double>;
  static_assert(std::is_same_v<decltype(sso::view(sheet.topRows(2))), sso::matrix_view<double>>);
  static_assert(std::is_same_v<decltype(sso::view(std::as_const(sheet))), read_only>);
  static_assert(std::is_same_v<decltype(sso::view(std::as_const(sheet).topRows(2))), read_only>);
}

TEST_CASE("W and G may interleave, and may not overlap") {
  const problem p(6, 4);
  std::vector<double> buffer(60, 1.0);
  const auto W = sso::view(buffer.data(), 6, 4, {8, 2});
  check_in_place(p, W, sso::view(&buffer[1], 6, 4, {8, 2}), directly);

  const sso::optimizer<double> opt({});
  auto state = opt.init(W);
  const auto before = buffer;
  for (const index offset : {0, 2, 8}) {
    const auto G = sso::view(&buffer[offset], 6, 4, {8, 2});
    CHECK_THROWS_WITH(opt.step(W, G, state), ContainsSubstring("overlap"));
  }
  CHECK(buffer == before);
  CHECK(state.step == 0);
}

TEST_CASE("a gradient may repeat its elements, and a weight may not") {
  problem p(6, 4);
  for (index k = 0; k < 24; ++k) p.gradient[k] = p.gradient[k % 4];
  auto weight = p.weight;
  problem::run(sso::view(weight.data(), 6, 4, sso::row_major),
               sso::view(p.gradient.data(), 6, 4, {0, 1}));
  CHECK(guest::distance(weight, p.solved()) < 1e-8);

  const sso::optimizer<double> opt({});
  CHECK_THROWS_AS(opt.init(sso::view(weight.data(), 6, 4, {0, 1})), sso::error);
  CHECK_THROWS_AS(opt.init(sso::view(weight.data(), 6, 4, {2, 1})), sso::error);
}

TEST_CASE("Eigen vectors keep their orientation, and a temporary matrix lives on in its view") {
  Eigen::RowVectorXd row(7);
  Eigen::VectorXd column(5);
  CHECK(sso::view(row).shape() == sso::extents{1, 7});
  CHECK(sso::view(column).shape() == sso::extents{5, 1});

  const auto kept = sso::view(Eigen::MatrixXd::Constant(9, 4, 2.0).eval());
  const Eigen::MatrixXd successor = Eigen::MatrixXd::Zero(9, 4);  // would reuse freed memory
  CHECK(sso::norm(kept - sso::view(successor)) == Approx(12));
}

TEST_CASE("an xtensor view that has no strides is stepped through a copy") {
  xt::xtensor<double, 2> sheet({9, 4}, outside);
  check_in_place({3, 4}, xt::view(sheet, xt::keep(7, 0, 2), xt::all()),
                 xt::xtensor<double, 2>::from_shape({3, 4}), directly);
  CHECK(elements_set(sheet) == 12);
}

}  // namespace
