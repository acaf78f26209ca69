// A baseline for compile time: a first program in xtensor, which adds to a row and prints it.
#include <iostream>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/io/xio.hpp>
#include <xtensor/views/xview.hpp>

void print(const xt::xarray<float>& W, const xt::xarray<float>& bias) {
  const xt::xarray<float> row = xt::view(W, 0) + bias;
  std::cout << row;
}
