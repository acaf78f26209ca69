#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace sso {

/// Bad input. It is thrown before anything is changed.
class error : public std::runtime_error {
 public:
  explicit error(const std::string& cause) : std::runtime_error("sso: " + cause) {}
};

namespace detail {

/// Throws an error made of these parts. It is out of line, which keeps callers small.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Parts... parts) {
  std::ostringstream cause;
  cause.imbue(std::locale::classic());
  (cause << ... << parts);
  throw error(cause.str());
}

}  // namespace detail
}  // namespace sso
