// A table of what a model does to each logical matrix.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <locale>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <sso/model/parameter_set.hpp>

namespace sso {

// Radii and factors are known once the model has started. With several ranks, any one may call it.
template <class T>
std::string summary(const parameter_set<T>& set) {
  const auto number = [](double value) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text.precision(4);
    text << value;
    return text.str();
  };
  using row = std::array<std::string, 6>;
  std::vector<row> rows{{"parameter", "group", "rule", "shape", "radius", "init factor"}};
  for (const auto& matrix : set.matrices()) {
    const any_group<T>& own = *matrix.group;
    const char* const matrix_rule = own.on_sphere() ? "sphere" : "no sphere";
    rows.push_back({matrix.name, own.name(), own.elementwise() ? "adamw" : matrix_rule,
                    to_string(matrix.weights.shape()),
                    matrix.radius > 0 ? number(matrix.radius) : "-",
                    matrix.radius > 0 ? number(matrix.init_factor) : "-"});
  }

  std::array<std::size_t, 6> widths{};
  for (const row& cells : rows) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string text;
  for (const row& cells : rows) {
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      text.append(cells[i]).append(widths[i] + 2 - cells[i].size(), ' ');
    }
    text += cells.back() + '\n';
  }
  for (const auto& own : set.groups()) {
    text += own->name() + ": " + own->policies() + '\n';
    const char* separator = "  ";
    for (const auto& [name, value] : own->named_settings()) {
      text += std::exchange(separator, "; ") + name + " = " + number(value);
    }
    text += '\n';
  }
  return text;
}

}  // namespace sso
