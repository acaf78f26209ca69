// From a parameter's stored shape to its logical matrices, each d_out × d_in, without a copy.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include <sso/core/error.hpp>
#include <sso/core/view.hpp>
#include <sso/model/split.hpp>
#include <sso/model/tensor_view.hpp>

namespace sso {

enum class form {
  matrix,
  convolution,  // (out, in, kh, kw) is one matrix of out × in·kh·kw
  stack,        // (layers, out, in) is a matrix for each index of the leading axes
};

struct parameter_layout {
  sso::form form = sso::form::matrix;
  bool transposed = false;    // stored as d_in × d_out; for a convolution, (kh, kw, in, out)
  split outputs = {};         // divides d_out, however the weight is stored
  split inputs = {};          // divides d_in
  bool allow_vector = false;  // lets a matrix rule take a single row or column
};

class slicing {
 public:
  slicing(const std::vector<index>& shape, const parameter_layout& layout)
      : transposed_(layout.transposed) {
    // Axes before `stacked` count layers, those before `leading` rows, and the rest columns.
    const index axes = std::ssize(shape);
    const index stacked = layout.form == form::stack && axes > 2 ? axes - 2 : 0;
    index leading = axes == 0 ? 0 : stacked + 1;
    if (layout.form != form::stack && transposed_ && axes > 2) leading = axes - 1;
    const auto product = [&](index from, index to) {
      return std::accumulate(shape.begin() + from, shape.begin() + to, index{1},
                             std::multiplies<>());
    };
    layers_ = product(0, stacked);
    layer_rows_ = product(stacked, leading);
    const index cols = product(leading, axes);
    outputs_ = layout.outputs.runs(transposed_ ? cols : layer_rows_);
    inputs_ = layout.inputs.runs(transposed_ ? layer_rows_ : cols);
  }

  [[nodiscard]] index count() const { return layers_ * std::ssize(outputs_) * std::ssize(inputs_); }

  // Whether the one matrix has the elements in the order in which they are stored.
  [[nodiscard]] bool is_whole() const { return count() == 1 && !transposed_; }

  // Matrices are numbered by layer, then by output block, then by input block.
  template <class T>
  [[nodiscard]] matrix_view<T> matrix(const tensor_view<T>& tensor, index number) const {
    const index per_layer = count() / layers_;
    const index_run& out = outputs_[number % per_layer / std::ssize(inputs_)];
    const index_run& in = inputs_[number % std::ssize(inputs_)];
    const auto flat = tensor.flattened(layers_ * layer_rows_);
    const auto stored = flat.block(number / per_layer * layer_rows_, 0, layer_rows_, flat.cols);
    const matrix_view<T> layer = transposed_ ? transposed(stored) : stored;
    return view(&layer(out.first, in.first), out.count, in.count,
                {layer.row_stride * out.step, layer.col_stride * in.step});
  }

  // The same text for layouts that give the same matrices. Checkpoints hold it.
  [[nodiscard]] std::string describe() const {
    return "layers " + std::to_string(layers_) + ", outputs " + describe(outputs_) + ", inputs " +
           describe(inputs_) + (transposed_ ? ", transposed" : "");
  }

 private:
  static std::string describe(const std::vector<index_run>& runs) {
    std::string text;
    for (std::size_t first = 0, last = 0; first < runs.size(); first = last) {
      while (last < runs.size() && runs[last].count == runs[first].count) ++last;
      if (first > 0) text += '+';
      if (last - first > 1) text += std::to_string(last - first) + '*';
      text += std::to_string(runs[first].count);
    }
    return runs.front().step > 1 ? text + " interleaved" : text;
  }

  bool transposed_;
  index layers_ = 1;
  index layer_rows_ = 1;
  std::vector<index_run> outputs_;
  std::vector<index_run> inputs_;
};

}  // namespace sso
