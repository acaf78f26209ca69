// Layers with their derivatives. Activations have a row for each example. A layer keeps what its
// backward pass needs, and returns references that last until its next call.
#pragma once

#include <cmath>
#include <cstddef>

#include <sso/sso.hpp>

namespace demo {

template <class T>
using matrix = xt::xtensor<T, 2>;

template <class T>
struct weight {
  matrix<T> value;
  matrix<T> gradient;

  weight(std::size_t rows, std::size_t cols, T fill = 0)
      : value({rows, cols}, fill), gradient({rows, cols}, T{0}) {}
};

// y = x Wᵀ
template <class T>
class linear {
 public:
  weight<T> W;

  linear(std::size_t outputs, std::size_t inputs) : W(outputs, inputs) {}

  matrix<T>& forward(const matrix<T>& x) {
    x_ = &x;
    y_.resize({x.shape(0), W.value.shape(0)});
    sso::assign(y_, sso::matmul(sso::view(x), sso::transposed(sso::view(W.value))));
    return y_;
  }

  const matrix<T>& backward(const matrix<T>& dy) {
    dx_.resize(x_->shape());
    sso::assign(W.gradient, sso::matmul(sso::transposed(sso::view(dy)), sso::view(*x_)));
    sso::assign(dx_, sso::matmul(sso::view(dy), sso::view(W.value)));
    return dx_;
  }

 private:
  const matrix<T>* x_ = nullptr;
  matrix<T> y_, dx_;
};

// y = gain · x / rms(x)
template <class T>
class rms_norm {
 public:
  weight<T> gain;

  explicit rms_norm(std::size_t width) : gain(1, width, 1) {}

  const matrix<T>& forward(const matrix<T>& x) {
    const auto [rows, width] = x.shape();
    unit_.resize(x.shape());
    y_.resize(x.shape());
    inverse_rms_.resize({rows});
    for (std::size_t i = 0; i < rows; ++i) {
      T squares = 0;
      for (std::size_t j = 0; j < width; ++j) squares += x(i, j) * x(i, j);
      const T inverse = inverse_rms_(i) = 1 / std::sqrt((squares / width) + T(1e-6));
      for (std::size_t j = 0; j < width; ++j) {
        unit_(i, j) = inverse * x(i, j);
        y_(i, j) = gain.value(0, j) * unit_(i, j);
      }
    }
    return y_;
  }

  // Adds to dx, as the residual stream needs.
  void backward(const matrix<T>& dy, matrix<T>& dx) {
    const auto [rows, width] = dy.shape();
    gain.gradient.fill(0);
    for (std::size_t i = 0; i < rows; ++i) {
      T along = 0;
      for (std::size_t j = 0; j < width; ++j) {
        gain.gradient(0, j) += dy(i, j) * unit_(i, j);
        along += dy(i, j) * y_(i, j);
      }
      along /= width;
      for (std::size_t j = 0; j < width; ++j) {
        dx(i, j) += inverse_rms_(i) * ((gain.value(0, j) * dy(i, j)) - (along * unit_(i, j)));
      }
    }
  }

 private:
  matrix<T> unit_, y_;
  xt::xtensor<T, 1> inverse_rms_;
};

// y = gate · sigmoid(gate) · up, where a row of x is gate and then up.
template <class T>
class swiglu {
 public:
  const matrix<T>& forward(const matrix<T>& x) {
    x_ = &x;
    const std::size_t width = x.shape(1) / 2;
    y_.resize({x.shape(0), width});
    sigmoid_.resize(y_.shape());
    for (std::size_t i = 0; i < x.shape(0); ++i) {
      for (std::size_t j = 0; j < width; ++j) {
        sigmoid_(i, j) = 1 / (1 + std::exp(-x(i, j)));
        y_(i, j) = x(i, j) * sigmoid_(i, j) * x(i, width + j);
      }
    }
    return y_;
  }

  const matrix<T>& backward(const matrix<T>& dy) {
    const auto [rows, width] = dy.shape();
    dx_.resize(x_->shape());
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < width; ++j) {
        const T gate = (*x_)(i, j);
        const T s = sigmoid_(i, j);
        dx_(i, j) = dy(i, j) * (*x_)(i, width + j) * s * (1 + (gate * (1 - s)));
        dx_(i, width + j) = dy(i, j) * gate * s;
      }
    }
    return dx_;
  }

 private:
  const matrix<T>* x_ = nullptr;
  matrix<T> sigmoid_, y_, dx_;
};

}  // namespace demo
