// A checkpoint into a model. Everything is read and checked before the model changes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <sso/io/checkpoint/file.hpp>
#include <sso/io/checkpoint/format.hpp>

namespace sso {
namespace checkpoint {

template <class T>
class loader {
 public:
  loader(model<T>& target, const std::filesystem::path& path) : model_(target), file_(path) {
    file_.require_structure(structure(model_));
    step_count_ = file_.number<std::uint64_t>(step_key);
    clip_norm_ = file_.number<double>(clip_norm_key);
    detail::naming(path.string(), [&] { model_settings{.clip_norm = clip_norm_}.validate(); });
    for (const auto& own : model_.groups()) {
      auto& settings = settings_.emplace_back(own->named_settings());
      for (auto& [name, value] : settings) {
        value = file_.number<double>(setting_key(own->name(), name));
      }
      detail::naming(path.string() + ": " + own->name(), [&] { own->validate(settings); });
    }
  }

  safetensors::metadata_map load() {
    std::string header;
    for (const auto& [key, text] : file_.metadata()) header.append(key).append(text);
    model_.peers().require_same(header, "checkpoint");
    model_.replace([&](std::span<staged_matrix<T>> staged) {
      for (const auto& own : model_.parameters()) stage(own, staged);
    });
    model_.step_count() = step_count_;
    model_.settings().clip_norm = clip_norm_;
    for (std::size_t i = 0; i < settings_.size(); ++i) model_.groups()[i]->restore(settings_[i]);
    return file_.notes();
  }

 private:
  void stage(const parameter<T>& own, std::span<staged_matrix<T>> staged) {
    std::vector<std::size_t> owned;
    for (std::size_t i = own.first_matrix; i < own.first_matrix + own.slices.count(); ++i) {
      if (model_.owns(model_.matrices()[i])) owned.push_back(i);
    }
    if (owned.empty()) return;
    for (const std::size_t i : owned) {
      const auto W = staged[i].allocate(model_.matrices()[i].weights.shape());
      staged[i].state = model_.group_of(own).make_state(W.rows, W.cols);
    }
    read_sliced(own, "weight", owned, [&](std::size_t i) { return &staged[i].weights; });
    const auto fields = stored_fields(model_.group_of(own));
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const auto value_of = [&](std::size_t i) { return staged[i].state->fields()[field].value; };
      if (fields[field].per_weight) {
        read_sliced(own, fields[field].name, owned,
                    [&](std::size_t i) { return std::get<xt::xtensor<T, 2>*>(value_of(i)); });
        continue;
      }
      for (const std::size_t i : owned) {
        const std::string name = model_.matrices()[i].name + '.' + fields[field].name;
        std::visit([&](auto* value) { read_field(name, *value); }, value_of(i));
      }
    }
    for (const std::size_t i : owned) {
      detail::naming(file_.path().string() + ": " + model_.matrices()[i].name,
                     [&] { staged[i].state->validate(); });
    }
  }

  // Reads a tensor of the parameter's shape, and hands each owned matrix its part.
  template <class Target>
  void read_sliced(const parameter<T>& own, const std::string& field,
                   const std::vector<std::size_t>& owned, const Target& target) {
    const std::string name = own.name + '.' + field;
    const auto shape = stored_shape(own.weights.shape());
    if (own.slices.is_whole()) return read(name, shape, target(own.first_matrix)->data());
    const auto buffer = std::make_unique_for_overwrite<T[]>(own.weights.size());
    read(name, shape, buffer.get());
    const tensor_view<const T> whole(buffer.get(), own.weights.shape());
    for (const std::size_t i : owned) {
      assign(view(*target(i)), own.slices.matrix(whole, static_cast<index>(i - own.first_matrix)));
    }
  }

  void read_field(const std::string& name, double& value) { read(name, {}, &value); }

  void read_field(const std::string& name, std::uint64_t& value) {
    std::int64_t stored = 0;
    read(name, {}, &stored);
    value = static_cast<std::uint64_t>(stored);
  }

  // A field that a new state leaves empty is sized by its policy later, so the file decides.
  template <std::size_t Axes>
  void read_field(const std::string& name, xt::xtensor<T, Axes>& value) {
    const auto& shape = file_.at(name).shape;
    if (value.size() == 0 && shape.size() == Axes && file_.at(name).is_floating()) {
      value = xt::xtensor<T, Axes>::from_shape(shape);
    }
    read(name, stored_shape(value.shape()), value.data());
  }

  template <safetensors::element Value>
  void read(const std::string& name, const safetensors::shape_type& shape, Value* data) {
    if (const auto& stored = file_.at(name).shape; stored != shape) {
      file_.refuse("gives " + name + " the shape " + detail::shape_text(stored) +
                   ", and the model needs " + detail::shape_text(shape));
    }
    const std::span values(data, safetensors::element_count(shape));
    file_.read(name, values);
    if constexpr (real<Value>) {
      if (!values.empty() && !is_finite(max_abs(view(data, 1, std::ssize(values))))) {
        file_.refuse("has a NaN or an infinity in " + name);
      }
    }
  }

  model<T>& model_;
  file file_;
  std::uint64_t step_count_ = 0;
  double clip_norm_ = 0;
  std::vector<setting_map> settings_;  // one for each group
};

}  // namespace checkpoint

// Takes the place of `init`, on a model with the same groups and parameters as the saved one, and
// returns the notes given to `save`. With several ranks, all call it and each reads its share.
template <class T>
safetensors::metadata_map load(model<T>& target, const std::filesystem::path& path) {
  std::optional<checkpoint::loader<T>> loader;
  target.peers().together([&] { loader.emplace(target, path); });
  return loader->load();
}

}  // namespace sso
