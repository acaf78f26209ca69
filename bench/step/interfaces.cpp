// The default step through each way of passing a matrix.
#include <cstddef>
#include <vector>

#include <sso/interop/eigen.hpp>
#include <xtensor/views/xview.hpp>

#include "variant.hpp"

namespace {

struct by_columns {
  xt::xtensor<float, 2, xt::layout_type::column_major> data;

  by_columns(sso::index rows, sso::index cols) : data(sso::zeros<float>(rows, cols)) {}
  auto& operand() { return data; }
};

/// Every Step-th column of a larger tensor, whose rows are padded too.
template <std::size_t Step>
struct in_view {
  xt::xtensor<float, 2> data;

  in_view(sso::index rows, sso::index cols)
      : data(sso::zeros<float>(rows, cols * sso::index{Step} + 16)) {}
  auto operand() { return xt::view(data, xt::all(), xt::range(0, data.shape(1) - 16, Step)); }
};

struct in_raw_memory {
  std::vector<float> data;
  sso::extents shape;

  in_raw_memory(sso::index rows, sso::index cols) : data(rows * cols), shape{rows, cols} {}
  auto operand() { return sso::view(data.data(), shape.rows, shape.cols, sso::row_major); }
};

struct in_eigen {
  Eigen::MatrixXf data;

  in_eigen(sso::index rows, sso::index cols) : data(rows, cols) {}
  auto operand() { return sso::view(data); }
};

using fast = sso::optimizer<float, in_bfloat16>;

}  // namespace

variant_map interface_variants() {
  return {{"interface:xtensor", steps_of<fast>},
          {"interface:xtensor, column-major", steps_of<fast, by_columns>},
          {"interface:block of a larger xtensor", steps_of<fast, in_view<1>>},
          {"interface:every other column of one", steps_of<fast, in_view<2>>},
          {"interface:raw pointer", steps_of<fast, in_raw_memory>},
          {"interface:Eigen, column-major", steps_of<fast, in_eigen>}};
}
