#pragma once

#include <algorithm>
#include <array>

#include <sso/kernels/elementwise.hpp>
#include <sso/kernels/simd.hpp>

// What element-wise nodes lower to: one loop body, inlined into a kernel's pass.
namespace sso::expr {

struct add {
  template <class Pack>
  [[gnu::always_inline]] static Pack of(Pack a, Pack b) {
    return a + b;
  }
};
struct multiply {
  template <class Pack>
  [[gnu::always_inline]] static Pack of(Pack a, Pack b) {
    return a * b;
  }
};
struct divide {
  template <class Pack>
  [[gnu::always_inline]] static Pack of(Pack a, Pack b) {
    return a / b;
  }
};
struct take_square {
  template <class Pack>
  [[gnu::always_inline]] static Pack of(Pack x) {
    return x * x;
  }
};
struct take_root {
  template <class Pack>
  [[gnu::always_inline]] static Pack of(Pack x) {
    return kernels::square_root(x);
  }
};
struct take_magnitude {
  template <class Pack>
  [[gnu::always_inline]] static Pack of(Pack x) {
    return kernels::magnitude(x);
  }
};

template <real C>
struct constant_reader {
  C value;

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index /*i*/, index /*j*/) const {
    return Pack(value);
  }
};

template <class Operation, class Reader>
struct unary_reader {
  Reader operand;

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index i, index j) const {
    return Operation::of(operand.template at<Pack>(i, j));
  }
};

template <class Operation, class Left, class Right>
struct binary_reader {
  Left left;
  Right right;

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index i, index j) const {
    return Operation::of(left.template at<Pack>(i, j), right.template at<Pack>(i, j));
  }
};

template <real C>
struct identity_reader {
  static constexpr index widest = 64;
  static constexpr auto impulse = [] {
    std::array<C, 2 * widest + 1> values{};
    values[widest] = 1;
    return values;
  }();

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index i, index j) const {
    return kernels::load<Pack>(impulse.data() + widest + std::clamp<index>(j - i, -widest, 1));
  }
};

/// Element (i, j) is down[i] * across[j].
template <real C>
struct rank_one_reader {
  const C* down;
  const C* across;

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index i, index j) const {
    return Pack(down[i]) * kernels::load<Pack>(across + j);
  }
};

/// Element (i, j) is values[j] if `across`, else values[i].
template <real C>
struct repeated_reader {
  const C* values;
  bool across;

  template <class Pack>
  [[nodiscard, gnu::always_inline]] Pack at(index i, index j) const {
    return across ? kernels::load<Pack>(values + j) : Pack(values[i]);
  }
};

}  // namespace sso::expr
