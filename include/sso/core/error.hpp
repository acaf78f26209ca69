#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

#include <sso/core/callback.hpp>

namespace sso {

/// Bad input. It is thrown before anything is changed.
class error : public std::runtime_error {
 public:
  explicit error(const std::string& cause) : std::runtime_error("sso: " + cause) {}
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_written(
    callback<void(std::ostream&)> write) {
  std::ostringstream cause;
  cause.imbue(std::locale::classic());
  write(cause);
  throw error(cause.str());
}

template <class Part>
[[gnu::cold, gnu::noinline]] void write_part(std::ostream& text, const Part& part) {
  text << part;
}

/// Throws an error made of these parts. It is out of line, which keeps callers small.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Parts... parts) {
  throw_written([&](std::ostream& cause) { (write_part(cause, parts), ...); });
}

}  // namespace detail
}  // namespace sso
