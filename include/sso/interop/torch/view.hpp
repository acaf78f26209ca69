// A CPU tensor of libtorch, seen in place.
#pragma once

#include <string>
#include <type_traits>

#include <ATen/core/Tensor.h>
#include <c10/util/StringUtil.h>
#include <sso/core/error.hpp>
#include <sso/core/view.hpp>

namespace sso {

/// A tensor's type is known only at run time, so the caller names it: `sso::view<float>(tensor)`.
/// Autograd does not see what is written through the view. `name` is for error messages.
template <class T>
  requires real<std::remove_const_t<T>>
matrix_view<T> view(const at::Tensor& tensor, const char* name = "the tensor") {
  constexpr auto dtype = c10::CppTypeToScalarType<std::remove_const_t<T>>::value;
  if (!tensor.defined()) throw error(c10::str(name, " is undefined"));
  if (!tensor.is_cpu()) {
    throw error(c10::str(name, " is on the device '", tensor.device(),
                         "', and only CPU tensors can be stepped"));
  }
  if (tensor.layout() != at::kStrided) {
    throw error(c10::str(name, " has the layout ", tensor.layout(), ", and must be dense"));
  }
  if (tensor.dim() != 2) {
    throw error(c10::str(name, " has the shape ", tensor.sizes(),
                         ", and must be a matrix: reshape it, or give it to AdamW"));
  }
  if (tensor.scalar_type() != dtype) {
    const bool half = tensor.scalar_type() == at::kHalf || tensor.scalar_type() == at::kBFloat16;
    throw error(c10::str(name, " holds ", tensor.scalar_type(), ", not ", dtype,
                         half ? ": keep float master weights, or small updates round away" : ""));
  }
  if (tensor.is_neg()) throw error(c10::str(name, " is lazily negated: call resolve_neg()"));
  return view(static_cast<T*>(tensor.data_ptr()), tensor.size(0), tensor.size(1),
              {tensor.stride(0), tensor.stride(1)});
}

}  // namespace sso
