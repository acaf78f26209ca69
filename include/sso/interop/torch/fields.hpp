// Settings and state as named values that libtorch's archives and PyTorch's state_dict can hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/util/StringUtil.h>
#include <sso/core/error.hpp>
#include <sso/core/scalar.hpp>

namespace sso {

using torch_fields = std::map<std::string, std::variant<std::int64_t, double, at::Tensor>>;

namespace detail {

template <class Array>
at::Tensor empty_tensor_like(const Array& array) {
  const std::vector<std::int64_t> shape(array.shape().begin(), array.shape().end());
  return at::empty(shape, c10::CppTypeToScalarType<typename Array::value_type>::value);
}

/// Copies the fields of an optimizer's settings or state.
template <class Visitable>
torch_fields to_fields(const Visitable& source) {
  torch_fields fields;
  source.visit([&]<class Field>(std::string_view name, const Field& field) {
    auto& value = fields[std::string(name)];
    if constexpr (std::is_integral_v<Field>) {
      value = static_cast<std::int64_t>(field);
    } else if constexpr (std::is_floating_point_v<Field>) {
      value = static_cast<double>(field);
    } else {
      const at::Tensor copy = empty_tensor_like(field);
      std::copy_n(field.data(), field.size(), copy.data_ptr<typename Field::value_type>());
      value = copy;
    }
  });
  return fields;
}

/// Returns `target` with every field replaced. Names, kinds and shapes must be its own.
template <class Visitable>
Visitable with_fields(Visitable target, torch_fields fields) {
  target.visit([&]<class Field>(std::string_view name, Field& field) {
    const auto node = fields.extract(std::string(name));
    if (!node) throw error(c10::str("'", name, "' is missing"));
    const auto* integer = std::get_if<std::int64_t>(&node.mapped());
    const auto* real = std::get_if<double>(&node.mapped());
    const auto* tensor = std::get_if<at::Tensor>(&node.mapped());
    if constexpr (std::is_integral_v<Field>) {
      if (!integer || *integer < 0) throw error(c10::str("'", name, "' must be a count"));
      field = static_cast<Field>(*integer);
    } else if constexpr (std::is_floating_point_v<Field>) {
      if (tensor) throw error(c10::str("'", name, "' must be a number"));
      field = real ? *real : static_cast<double>(*integer);
      if (!is_finite(field)) throw error(c10::str("'", name, "' is not finite"));
    } else {
      const at::Tensor copy = empty_tensor_like(field);
      if (!tensor || tensor->sizes() != copy.sizes()) {
        throw error(c10::str("'", name, "' must be a tensor of shape ", copy.sizes(),
                             tensor ? c10::str(", not ", tensor->sizes()) : ""));
      }
      copy.copy_(tensor->detach());
      if (!copy.isfinite().all().item<bool>()) throw error(c10::str("'", name, "' is not finite"));
      std::copy_n(copy.data_ptr<typename Field::value_type>(), field.size(), field.data());
    }
  });
  if (!fields.empty()) throw error("this optimizer has no '" + fields.begin()->first + "'");
  return target;
}

}  // namespace detail
}  // namespace sso
