// The rule for the hidden matrices, chosen at run time.
#pragma once

#include <string>

#include <sso/model.hpp>

#include "options.hpp"

namespace demo {

// "float" or "bf16". Throws for a precision that this build lacks.
std::string resolve_precision(const std::string& asked);

sso::any_group<float>& add_hidden_group(sso::model<float>& model, const recipe& chosen);

}  // namespace demo
