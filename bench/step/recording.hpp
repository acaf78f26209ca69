// A matrix in mid-training, and the gradients that came next.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <sso/io/safetensors.hpp>
#include <sso/sso.hpp>

struct recording {
  sso::index rows;
  sso::index cols;
  std::vector<float> weight;
  std::vector<float> momentum;
  std::vector<float> gradients;

  recording(const sso::safetensors::reader& file, const std::string& name)
      : rows(static_cast<sso::index>(file.at(name + ".weight").shape.at(0))),
        cols(static_cast<sso::index>(file.at(name + ".weight").shape.at(1))),
        weight(file.read<float>(name + ".weight")),
        momentum(file.read<float>(name + ".momentum")),
        // Stepping along the momentum itself leaves it as it is.
        gradients(file.tensors().contains(name + ".next_gradients")
                      ? file.read<float>(name + ".next_gradients")
                      : momentum) {}

  [[nodiscard]] sso::index steps() const { return std::ssize(gradients) / (rows * cols); }
  [[nodiscard]] auto matrix(const std::vector<float>& values, sso::index which = 0) const {
    return sso::view(values.data() + which * rows * cols, rows, cols);
  }
};
