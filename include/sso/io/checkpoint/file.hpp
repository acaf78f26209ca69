// What a checkpoint says about its model, short of the tensors.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <string>
#include <system_error>

#include <sso/io/checkpoint/format.hpp>
#include <sso/io/safetensors/reader.hpp>

namespace sso::checkpoint {

// A safetensors file that is a checkpoint, of a version that this library reads.
class file : public safetensors::reader {
 public:
  explicit file(const std::filesystem::path& path) : reader(path) {
    if (!metadata().contains(version_key)) {
      refuse("is not a checkpoint: its metadata has no " + std::string(version_key));
    }
    if (text(version_key) != version) {
      refuse("has format version " + text(version_key) + "; this library reads version " +
             std::string(version));
    }
  }

  [[nodiscard]] const std::string& text(const std::string& key) const {
    const auto found = metadata().find(key);
    if (found == metadata().end()) refuse("has no entry " + key);
    return found->second;
  }

  template <class Number>
  [[nodiscard]] Number number(const std::string& key) const {
    const std::string& digits = text(key);
    const char* const end = digits.data() + digits.size();
    Number value{};
    const auto [stop, failure] = std::from_chars(digits.data(), end, value);
    if (failure != std::errc{} || stop != end) refuse("has '" + digits + "' as its " + key);
    return value;
  }

  // The entries that the caller of `save` gave.
  [[nodiscard]] safetensors::metadata_map notes() const {
    auto entries = metadata();
    std::erase_if(entries,
                  [](const auto& entry) { return entry.first.starts_with(reserved_prefix); });
    return entries;
  }

  // Throws unless the file was saved from a model with this `structure`.
  void require_structure(const safetensors::metadata_map& wanted) const {
    for (const auto& [key, ours] : wanted) {
      if (!metadata().contains(key)) refuse("does not have the model's " + subject(key));
      if (text(key) != ours)
        refuse("differs in the " + subject(key) + ": " + difference(text(key), ours));
    }
    for (const auto& [key, theirs] : metadata()) {
      if ((key.starts_with(parameter_prefix) || key.starts_with(policies_prefix)) &&
          !wanted.contains(key)) {
        refuse("has the " + subject(key) + ", which the model does not have");
      }
    }
  }

 private:
  static std::string subject(const std::string& key) {
    return key.starts_with(parameter_prefix) ? "parameter " + key.substr(parameter_prefix.size())
                                             : "group " + key.substr(policies_prefix.size());
  }

  // Descriptions are lists with "; " between the items. This quotes the first item that differs.
  static std::string difference(const std::string& theirs, const std::string& ours) {
    const auto agreed = std::ranges::mismatch(theirs, ours).in1 - theirs.begin();
    const auto separator = ours.substr(0, agreed).rfind("; ");
    const auto first = separator == std::string::npos ? 0 : separator + 2;
    const auto item = [&](const std::string& list) {
      return '"' + list.substr(first, list.find(';', first) - first) + '"';
    };
    return "it has " + item(theirs) + ", and the model has " + item(ours);
  }
};

}  // namespace sso::checkpoint
