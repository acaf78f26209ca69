// A residual MLP that predicts a byte from the few before it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layers.hpp"

namespace demo {

inline constexpr std::size_t byte_values = 256;

struct architecture {
  std::size_t context = 16;
  std::size_t embedding = 16;
  std::size_t width = 256;
  std::size_t hidden = 512;
  std::size_t blocks = 2;
};

enum class kind { embedding, head, gain, hidden, fused_pair };

template <class T>
class network {
 public:
  using batch = std::span<const std::string_view>;

  explicit network(const architecture& size)
      : size_(size),
        embedding_(byte_values, size.embedding),
        input_(size.width, size.context * size.embedding),
        blocks_(size.blocks, block(size)),
        norm_(size.width),
        head_(byte_values, size.width) {}

  // Calls f(name, weight, kind).
  template <class Visitor>
  void visit(const Visitor& f) {
    f("embedding", embedding_, kind::embedding);
    f("input", input_.W, kind::hidden);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const std::string prefix = "block" + std::to_string(i);
      f(prefix + ".gain", blocks_[i].norm.gain, kind::gain);
      f(prefix + ".gate_up", blocks_[i].gate_up.W, kind::fused_pair);
      f(prefix + ".down", blocks_[i].down.W, kind::hidden);
    }
    f("gain", norm_.gain, kind::gain);
    f("head", head_.W, kind::head);
  }

  // The probabilities of the byte that follows each context.
  matrix<T>& predict(batch contexts) {
    embedded_.resize({contexts.size(), size_.context * size_.embedding});
    for_each_embedded(contexts, [&](std::size_t byte, std::size_t i, std::size_t first) {
      std::copy_n(&embedding_.value(byte, 0), size_.embedding, &embedded_(i, first));
    });
    matrix<T>& stream = input_.forward(embedded_);
    for (auto& [norm, gate_up, gate, down] : blocks_) {
      const matrix<T>& branch = down.forward(gate.forward(gate_up.forward(norm.forward(stream))));
      sso::assign(stream, sso::view(stream) + sso::view(branch));
    }
    matrix<T>& logits = head_.forward(norm_.forward(stream));
    for (std::size_t i = 0; i < contexts.size(); ++i) softmax({&logits(i, 0), byte_values});
    return logits;
  }

  // In nats, summed over the examples.
  double loss(batch examples) { return surprise(predict(examples), examples); }

  // Returns the loss, and sets the gradients to those of `scale` times it.
  double backpropagate(batch examples, T scale) {
    matrix<T>& error = predict(examples);
    const double total = surprise(error, examples);
    for (std::size_t i = 0; i < examples.size(); ++i) error(i, target(examples[i])) -= 1;
    sso::assign(error, scale * sso::view(error));

    d_stream_.resize({examples.size(), size_.width});
    d_stream_.fill(0);
    norm_.backward(head_.backward(error), d_stream_);
    for (std::size_t i = blocks_.size(); i-- > 0;) {
      auto& [norm, gate_up, gate, down] = blocks_[i];
      norm.backward(gate_up.backward(gate.backward(down.backward(d_stream_))), d_stream_);
    }
    const matrix<T>& d_embedded = input_.backward(d_stream_);
    embedding_.gradient.fill(0);
    for_each_embedded(examples, [&](std::size_t byte, std::size_t i, std::size_t first) {
      for (std::size_t j = 0; j < size_.embedding; ++j) {
        embedding_.gradient(byte, j) += d_embedded(i, first + j);
      }
    });
    return total;
  }

 private:
  struct block {
    rms_norm<T> norm;
    linear<T> gate_up;
    swiglu<T> gate;
    linear<T> down;

    explicit block(const architecture& size)
        : norm(size.width), gate_up(2 * size.hidden, size.width), down(size.width, size.hidden) {}
  };

  static std::size_t target(std::string_view example) {
    return static_cast<unsigned char>(example.back());
  }

  static double surprise(const matrix<T>& probabilities, batch examples) {
    double total = 0;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      total -= std::log(probabilities(i, target(examples[i])));
    }
    return total;
  }

  static void softmax(std::span<T> row) {
    const T largest = std::ranges::max(row);
    T total = 0;
    for (T& value : row) total += value = std::exp(value - largest);
    for (T& value : row) value /= total;
  }

  // Calls f(byte, example, the first column of that byte's embedding).
  template <class Action>
  void for_each_embedded(batch contexts, const Action& f) const {
    for (std::size_t i = 0; i < contexts.size(); ++i) {
      for (std::size_t place = 0; place < size_.context; ++place) {
        f(static_cast<unsigned char>(contexts[i][place]), i, place * size_.embedding);
      }
    }
  }

  architecture size_;
  weight<T> embedding_;
  linear<T> input_;
  std::vector<block> blocks_;
  rms_norm<T> norm_;
  linear<T> head_;
  matrix<T> embedded_, d_stream_;
};

}  // namespace demo
