// All that the libtorch adapter needs to resume, and its form in a libtorch archive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>
#include <torch/optim/optimizer.h>
#include <torch/serialize/archive.h>
#include <sso/interop/torch/fields.hpp>
#include <sso/model/parameter.hpp>

namespace sso {

namespace detail {

template <class Rule>
std::string policies_of() {
  return policies_text<Rule>("=", ", ");
}

inline c10::IValue to_ivalue(const torch_fields& fields) {
  c10::impl::GenericDict dictionary(c10::StringType::get(), c10::AnyType::get());
  for (const auto& [name, value] : fields) {
    dictionary.insert(name, std::visit([](const auto& x) { return c10::IValue(x); }, value));
  }
  return dictionary;
}

inline torch_fields from_ivalue(const c10::IValue& dictionary) {
  torch_fields fields;
  for (const auto& item : dictionary.toGenericDict()) {
    auto& value = fields[item.key().toStringRef()];
    if (item.value().isInt()) {
      value = item.value().toInt();
    } else if (item.value().isDouble()) {
      value = item.value().toDouble();
    } else {
      value = item.value().toTensor();
    }
  }
  return fields;
}

}  // namespace detail

struct torch_snapshot {
  static constexpr std::int64_t current_format = 1;

  struct group {
    torch_fields options;
    std::vector<torch_fields> states;  ///< One a parameter; empty where it has not started.
  };

  std::int64_t format = current_format;
  std::string policies;
  std::vector<group> groups;

  void require_fit(const std::string& own_policies,
                   const std::vector<torch::optim::OptimizerParamGroup>& own_groups) const {
    require_known(format);
    if (policies != own_policies) {
      throw error("the saved policies are " + policies + "; this optimizer's are " + own_policies);
    }
    if (groups.size() != own_groups.size()) {
      throw error(
          c10::str(groups.size(), " groups were saved; this optimizer has ", own_groups.size()));
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].states.size() == own_groups[i].params().size()) continue;
      throw error(c10::str("group ", i, " was saved with ", groups[i].states.size(),
                           " parameters; here it has ", own_groups[i].params().size()));
    }
  }

  /// Each group is a list of dictionaries: its options, then each parameter's state.
  void write(torch::serialize::OutputArchive& archive) const {
    c10::impl::GenericList lists(c10::AnyType::get());
    for (const group& one : groups) {
      c10::impl::GenericList list(c10::AnyType::get());
      list.push_back(detail::to_ivalue(one.options));
      for (const torch_fields& state : one.states) list.push_back(detail::to_ivalue(state));
      lists.push_back(list);
    }
    archive.write("sso_format", c10::IValue(format));
    archive.write("sso_policies", c10::IValue(policies));
    archive.write("sso_groups", c10::IValue(lists));
  }

  static torch_snapshot read(torch::serialize::InputArchive& archive) {
    const auto entry = [&](const std::string& key) {
      c10::IValue value;
      if (!archive.try_read(key, value)) throw error("the archive holds no sso::torch_optimizer");
      return value;
    };
    torch_snapshot saved;
    saved.format = entry("sso_format").toInt();
    require_known(saved.format);
    saved.policies = entry("sso_policies").toStringRef();
    const auto lists = entry("sso_groups").toList();
    for (const c10::IValue& item : lists.vec()) {
      const auto list = item.toList();
      group& one = saved.groups.emplace_back(group{detail::from_ivalue(list.get(0)), {}});
      for (std::size_t i = 1; i < list.size(); ++i) {
        one.states.push_back(detail::from_ivalue(list.get(i)));
      }
    }
    return saved;
  }

 private:
  static void require_known(std::int64_t version) {
    if (version == current_format) return;
    throw error(c10::str("the saved optimizer has format ", version, "; this version reads format ",
                         current_format));
  }
};

}  // namespace sso
