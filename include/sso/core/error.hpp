#pragma once

#include <stdexcept>
#include <string>

namespace sso {

/// Bad input. It is thrown before anything is changed.
class error : public std::runtime_error {
 public:
  explicit error(const std::string& cause) : std::runtime_error("sso: " + cause) {}
};

}  // namespace sso
