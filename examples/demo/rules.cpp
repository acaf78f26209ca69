#include "rules.hpp"

#include <stdexcept>

namespace demo {
namespace {

// The paper found twice the plain radius best. A step is the rate times the radius.
template <class Rule>
Rule on_wide_sphere() {
  return Rule({.learning_rate = 0.01, .retraction = {.radius_scale = 2}});
}

template <class Precision>
sso::any_group<float>& add_matrix_rule(sso::model<float>& model, const std::string& name) {
  using precision = sso::msign_precision<Precision>;
  if (name == "muon") {
    return model.add_group("hidden", sso::muon<float, precision>({.learning_rate = 0.02}));
  }
  if (name == "muon_sphere") {
    return model.add_group("hidden", on_wide_sphere<sso::muon_sphere<float, precision>>());
  }
  return model.add_group("hidden", on_wide_sphere<sso::optimizer<float, precision>>());
}

}  // namespace

std::string resolve_precision(const std::string& asked) {
#ifdef SSO_USE_ONEDNN
  const bool fast = sso::kernels::onednn::has_bfloat16();
#else
  const bool fast = false;
  if (asked == "bf16") throw std::runtime_error("bf16 needs oneDNN, which this build lacks");
#endif
  if (asked != "auto") return asked;
  return fast ? "bf16" : "float";
}

sso::any_group<float>& add_hidden_group(sso::model<float>& model, const recipe& chosen) {
  if (chosen.optimizer == "adamw") {
    return model.add_group("hidden", sso::adamw<float>({.learning_rate = 0.001}));
  }
#ifdef SSO_USE_ONEDNN
  if (chosen.precision == "bf16") return add_matrix_rule<sso::bfloat16>(model, chosen.optimizer);
#endif
  return add_matrix_rule<float>(model, chosen.optimizer);
}

}  // namespace demo
