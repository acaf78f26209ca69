// A libFuzzer target for the safetensors reader; docs/checkpoints.md has the command.
#include <cstddef>
#include <cstdint>
#include <string>

#include "files.hpp"
#include "reader_property.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const test::scratch_folder folder;
  test::refused_or_readable(test::write_file(folder / "input", std::string(data, data + size)));
  return 0;
}
