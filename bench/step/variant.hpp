// What the timer runs: a variant replays a recording and returns the seconds of each step.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "recording.hpp"

/// Named series of samples. Every variant fills "seconds".
using samples = std::map<std::string, std::vector<double>>;
using replay = std::function<void(samples&)>;
using variant_map = std::map<std::string, std::function<replay(const recording&)>>;

variant_map default_variants();
variant_map interface_variants();
variant_map policy_variants();
variant_map expression_variants();

using in_bfloat16 = sso::msign_precision<sso::bfloat16>;

template <class F>
double seconds_of(const F& f) {
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Holds W or G, and passes it to the step as a row-major xtensor.
template <class T>
struct in_xtensor {
  xt::xtensor<T, 2> data;

  in_xtensor(sso::index rows, sso::index cols) : data(sso::zeros<T>(rows, cols)) {}
  auto& operand() { return data; }
};

/// Each replay starts from the recorded W and M. The gradient is written just before its step, as
/// a backward pass would leave it.
template <class Optimizer, class Holder = in_xtensor<typename Optimizer::value_type>>
replay steps_of(const recording& run) {
  const Optimizer opt({});
  const auto W = std::make_shared<Holder>(run.rows, run.cols);
  const auto G = std::make_shared<Holder>(run.rows, run.cols);
  sso::assign(W->operand(), run.matrix(run.weight));
  auto start = opt.init(W->operand(), sso::keep_norm);
  sso::assign(start.momentum, run.matrix(run.momentum));
  return [=, &run, state = start](samples& taken) mutable {
    sso::assign(W->operand(), run.matrix(run.weight));
    state = start;
    for (sso::index step = 0; step < run.steps(); ++step) {
      sso::assign(G->operand(), run.matrix(run.gradients, step));
      sso::report report;
      taken["seconds"].push_back(
          seconds_of([&] { report = opt.step(W->operand(), G->operand(), state); }));
      taken["msign_calls"].push_back(report.msign_calls);
    }
  };
}
