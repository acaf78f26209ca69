// The names under which a checkpoint holds things; saving and loading both take them from here.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <sso/io/safetensors/format.hpp>
#include <sso/model/model.hpp>

namespace sso::checkpoint {

inline constexpr std::string_view version = "1";
inline constexpr const char* version_key = "sso.version";
inline constexpr const char* step_key = "sso.step";
inline constexpr const char* clip_norm_key = "sso.clip_norm";
inline constexpr std::string_view policies_prefix = "sso.policies.";
inline constexpr std::string_view parameter_prefix = "sso.parameter.";
inline constexpr std::string_view reserved_prefix = "sso.";

inline std::string setting_key(const std::string& group, const std::string& setting) {
  return "sso.settings." + group + '.' + setting;
}

// The shortest text that reads back as the same bits, in any locale.
inline std::string exact_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template <class Shape>
safetensors::shape_type stored_shape(const Shape& shape) {
  return {shape.begin(), shape.end()};
}

// The entries that a model and a file must have in common: policies, groups and layouts.
template <class T>
safetensors::metadata_map structure(const model<T>& trained) {
  safetensors::metadata_map entries;
  for (const auto& own : trained.groups())
    entries[std::string(policies_prefix) + own->name()] = own->policies();
  for (const auto& own : trained.parameters()) {
    entries[std::string(parameter_prefix) + own.name] = trained.describe(own);
  }
  return entries;
}

struct stored_field {
  std::string name;
  // A field with a value for each weight, such as the momentum, is stored like the weights: one
  // tensor for a parameter, in the parameter's shape. Other fields are stored for each matrix.
  bool per_weight;
};

// Judged on a new state of a shape of our own, where no other field has that shape by chance.
template <class T>
std::vector<stored_field> stored_fields(const any_group<T>& rule) {
  constexpr extents probe{5, 7};
  const auto state = rule.make_state(probe.rows, probe.cols);
  std::vector<stored_field> fields;
  for (const auto& [name, value] : state->fields()) {
    const auto* const matrix = std::get_if<xt::xtensor<T, 2>*>(&value);
    fields.push_back({name, matrix != nullptr && view(**matrix).shape() == probe});
  }
  return fields;
}

}  // namespace sso::checkpoint
