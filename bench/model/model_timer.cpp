// model_timer FILE: times a transformer's step, its checkpoint, and AdamW, for
// whole_model.py, which writes FILE. Prints medians in seconds, as JSON.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <sso/io/checkpoint.hpp>

namespace {

using sso::index;

class stopwatch {
 public:
  template <class Action>
  void time(const std::string& label, const Action& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    times_[label].push_back(taken.count());
  }

  // The first of each is left out: it sizes the scratch memory and compiles oneDNN's kernels.
  nlohmann::json medians() {
    nlohmann::json result;
    for (auto& [label, times] : times_) {
      std::sort(times.begin() + 1, times.end());
      result[label] = times[(times.size() + 1) / 2];
    }
    return result;
  }

 private:
  std::map<std::string, std::vector<double>> times_;
};

struct tensor {
  std::string name;
  index rows, cols;
  index block_rows;  // of each logical matrix
  std::vector<float> weights, gradients;

  [[nodiscard]] sso::matrix_view<float> W() { return sso::view(weights.data(), rows, cols); }
  [[nodiscard]] sso::matrix_view<const float> G(index step) const {
    return sso::view(&gradients[step * rows * cols], rows, cols);
  }
  [[nodiscard]] index steps() const { return std::ssize(gradients) / (rows * cols); }
};

std::vector<tensor> read_tensors(const std::filesystem::path& path) {
  const sso::safetensors::reader file(path);
  std::vector<tensor> tensors;
  for (const auto& [name, block_rows] : file.metadata()) {
    const auto& shape = file.at(name + ".weight").shape;
    tensors.push_back({name, static_cast<index>(shape[0]), static_cast<index>(shape[1]),
                       std::stol(block_rows), file.read<float>(name + ".weight"),
                       file.read<float>(name + ".gradients")});
  }
  return tensors;
}

template <class Rule>
struct whole_model {
  std::vector<tensor> tensors;
  sso::model<float> model;

  explicit whole_model(const std::filesystem::path& path) : tensors(read_tensors(path)) {
    auto& group = model.add_group("all", Rule({}));
    for (auto& own : tensors) {
      model.add(group, own.name, own.W(), {.outputs = sso::split::heads(own.block_rows)});
    }
    model.init(sso::keep_norm);
  }

  void step(index number) {
    std::vector<sso::named_gradient<float>> gradients;
    gradients.reserve(tensors.size());
    for (const auto& own : tensors) gradients.push_back({own.name, own.G(number)});
    model.step(gradients);
  }
};

template <class Rule>
struct plain_loop {
  std::vector<tensor> tensors;
  Rule rule{typename Rule::settings_type{}};
  std::map<const float*, typename Rule::state_type> states;

  void step(index number) {
    for (auto& own : tensors) {
      for (index first = 0; first < own.rows; first += own.block_rows) {
        const auto W = own.W().block(first, 0, own.block_rows, own.cols);
        if (number == 0) states.emplace(W.data, rule.init(W, sso::keep_norm));
        rule.step(W, own.G(number).block(first, 0, W.rows, W.cols), states.at(W.data));
      }
    }
  }
};

template <class Rule>
void run(const std::filesystem::path& path) {
  whole_model<Rule> sphere(path);
  plain_loop<Rule> loop{.tensors = read_tensors(path), .states = {}};
  whole_model<sso::adamw<float>> adamw(path);
  stopwatch watch;
  const index steps = sphere.tensors.front().steps();
  for (index step = 0; step < steps; ++step) {
    watch.time("model", [&] { sphere.step(step); });
    watch.time("loop", [&] { loop.step(step); });
    watch.time("adamw", [&] { adamw.step(step); });
  }
  const std::string checkpoint = path.string() + ".checkpoint";
  for (int repeat = 0; repeat < 4; ++repeat) {
    watch.time("save", [&] { sso::save(sphere.model, checkpoint); });
    watch.time("load", [&] { sso::load(sphere.model, checkpoint); });
  }
  std::cout << watch.medians() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  run<sso::optimizer<float, sso::msign_precision<sso::bfloat16>>>(argv[1]);
}
