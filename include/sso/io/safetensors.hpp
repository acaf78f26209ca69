// Reading and writing safetensors files: an 8-byte length, a JSON header of that length, and the
// tensors' bytes, little-endian and row-major. Needs nlohmann_json.
#pragma once

#include <sso/io/safetensors/reader.hpp>
#include <sso/io/safetensors/writer.hpp>
