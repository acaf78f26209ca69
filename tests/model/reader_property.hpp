// What must hold for any bytes at all. The seeded test and the fuzzer share it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include <sso/io/safetensors.hpp>

namespace test {

// A file is refused with sso::error when it is opened, or every floating tensor in it can be read
// and they hold no more values than the file has room for. Returns whether it was accepted.
inline bool refused_or_readable(const std::filesystem::path& path) {
  std::optional<sso::safetensors::reader> file;
  try {
    file.emplace(path);
  } catch (const sso::error&) {
    return false;
  }
  std::size_t values = 0;
  for (const auto& [name, tensor] : file->tensors()) {
    if (tensor.is_floating()) values += file->read<double>(name).size();
  }
  if (2 * values > std::filesystem::file_size(path)) throw std::logic_error("too many values");
  return true;
}

}  // namespace test
