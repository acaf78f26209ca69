// Views of Eigen matrices, arrays, maps, refs, blocks and transposes. Nothing is copied.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <Eigen/Core>

#include <sso/core/view.hpp>

namespace sso {

template <class E>
concept eigen_dense = requires(const std::remove_cvref_t<E>& e) {
  []<class Derived>(const Eigen::DenseBase<Derived>&) {}(e);
};

/// The view is read-only where `matrix` is. It refers to the elements, so it outlives a temporary
/// block or map, and it keeps a temporary matrix alive.
template <eigen_dense E>
auto view(E&& matrix) {
  using type = std::remove_cvref_t<E>;
  constexpr bool has_storage = (type::Flags & Eigen::DirectAccessBit) != 0;
  static_assert(has_storage, "sso: this Eigen expression has no storage to view; call .eval()");

  if constexpr (!has_storage) {
    return matrix_view<typename type::Scalar>{};  // so that the error has no followers
  } else if constexpr (std::is_same_v<std::remove_const_t<E>, typename type::PlainObject>) {
    auto owner = std::make_shared<E>(std::forward<E>(matrix));
    const auto borrowed = view(*owner);
    return owning_view<std::remove_pointer_t<decltype(borrowed.data)>>{borrowed, std::move(owner)};
  } else {
    return view(matrix.data(), matrix.rows(), matrix.cols(),
                strides{matrix.rowStride(), matrix.colStride()});
  }
}

}  // namespace sso
