#include "rules.hpp"

#include <stdexcept>

namespace demo {
namespace {

template <class Precision>
sso::any_group<float>& add_matrix_rule(sso::model<float>& model, const std::string& name) {
  using precision = sso::msign_precision<Precision>;
  const auto add = [&]<class Rule>(std::type_identity<Rule>,
                                   double rate) -> sso::any_group<float>& {
    return model.add_group("hidden", Rule({.learning_rate = rate}));
  };
  if (name == "muon") return add(std::type_identity<sso::muon<float, precision>>{}, 0.02);
  if (name == "muon_sphere")
    return add(std::type_identity<sso::muon_sphere<float, precision>>{}, 0.02);
  return add(std::type_identity<sso::optimizer<float, precision>>{}, 0.02);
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
