// A model into a checkpoint.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <sso/io/checkpoint/format.hpp>
#include <sso/io/checkpoint/state_source.hpp>
#include <sso/io/safetensors/writer.hpp>

namespace sso {
namespace checkpoint {

template <class T>
class saver {
 public:
  saver(const model<T>& trained, state_source<T>& source) : model_(trained), source_(source) {}

  void write(const std::filesystem::path& path, const safetensors::metadata_map& notes) {
    add_metadata(notes);
    for (const auto& own : model_.parameters()) {
      add_weights(own);
      const auto fields = stored_fields(model_.group_of(own));
      for (std::size_t field = 0; field < fields.size(); ++field) {
        if (fields[field].per_weight) {
          add_per_weight(own, own.name + '.' + fields[field].name, field);
        } else {
          for (index i = 0; i < own.slices.count(); ++i) add_field(own.first_matrix + i, field);
        }
      }
    }
    file_.save(path);
  }

 private:
  void add_metadata(const safetensors::metadata_map& notes) {
    auto& entries = file_.metadata = structure(model_);
    entries[version_key] = version;
    entries[step_key] = std::to_string(model_.step_count());
    model_.settings().validate();
    entries[clip_norm_key] = exact_text(model_.settings().clip_norm);
    for (const auto& own : model_.groups()) {
      const setting_map settings = own->named_settings();
      detail::naming(own->name(), [&] { own->validate(settings); });
      for (const auto& [name, value] : settings) {
        entries[setting_key(own->name(), name)] = exact_text(value);
      }
    }
    for (const auto& [key, text] : notes) {
      if (key.starts_with(reserved_prefix)) throw error("the note " + key + " has a reserved name");
      entries[key] = text;
    }
  }

  void add_weights(const parameter<T>& own) {
    const auto W = own.weights.as_matrix().as_const();
    if (!is_finite(max_abs(W))) throw error(own.name + " holds a NaN or an infinity");
    const auto shape = stored_shape(own.weights.shape());
    if (W.is_row_major() && W.leading_dimension() == W.cols) {
      file_.add(own.name + ".weight", shape, std::span(W.data, W.size()));
    } else {
      file_.add_deferred<T>(own.name + ".weight", shape, [W](std::span<T> values) {
        assign(view(values.data(), W.rows, W.cols), W);
      });
    }
  }

  void add_per_weight(const parameter<T>& own, const std::string& name, std::size_t field) {
    const auto part = [this, &own, field](index i) -> const xt::xtensor<T, 2>& {
      return *std::get<xt::xtensor<T, 2>*>(source_.fetch(own.first_matrix + i, field).value);
    };
    const auto shape = stored_shape(own.weights.shape());
    if (own.slices.is_whole() && model_.owns(model_.matrices()[own.first_matrix])) {
      file_.add(name, shape, std::span(part(0).data(), part(0).size()));
      return;
    }
    file_.add_deferred<T>(name, shape, [&own, part](std::span<T> values) {
      const tensor_view<T> whole(values.data(), own.weights.shape());
      for (index i = 0; i < own.slices.count(); ++i) {
        assign(own.slices.matrix(whole, i), view(part(i)));
      }
    });
  }

  void add_field(std::size_t number, std::size_t field) {
    const auto fetched = source_.fetch(number, field);
    const std::string name = model_.matrices()[number].name + '.' + fetched.name;
    std::visit(
        [&]<class Value>(const Value* value) {
          if constexpr (std::same_as<Value, double>) {
            file_.add(name, {}, std::vector{*value});
          } else if constexpr (std::same_as<Value, std::uint64_t>) {
            file_.add(name, {}, std::vector{static_cast<std::int64_t>(*value)});
          } else {
            file_.add(name, stored_shape(value->shape()),
                      std::vector<T>(value->data(), value->data() + value->size()));
          }
        },
        fetched.value);
  }

  const model<T>& model_;
  state_source<T>& source_;
  safetensors::writer file_;
};

}  // namespace checkpoint

// Replaces the file at `path` all at once, or not at all. `notes` are the caller's own, such as a
// position in the data, and `load` returns them. With several ranks, all call it and rank 0 writes.
template <class T>
void save(const model<T>& trained, const std::filesystem::path& path,
          const safetensors::metadata_map& notes = {}) {
  trained.peers().together([&] {
    checkpoint::state_source<T> source(trained);
    if (trained.peers().rank() != 0) return source.serve();
    trained.require_started();
    checkpoint::saver<T>(trained, source).write(path, notes);
  });
}

}  // namespace sso
