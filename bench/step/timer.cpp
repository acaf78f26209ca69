// Times variants on one recording, in turns, and prints their medians and means as JSON.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "variant.hpp"

namespace {

nlohmann::json summarise(samples taken) {
  nlohmann::json summary;
  for (auto& [name, values] : taken) {
    std::ranges::sort(values);
    summary[name] = name == "msign_calls" ? std::reduce(values.begin(), values.end()) /
                                                static_cast<double>(values.size())
                                          : values[values.size() / 2];
  }
  return summary;
}

}  // namespace

int main(int argc, char** argv) {
  variant_map known = default_variants();
#ifndef ONLY_DEFAULT_VARIANTS
  for (auto more : {interface_variants(), policy_variants(), expression_variants()})
    known.merge(more);
#endif

  std::string path;
  std::string name;
  std::vector<std::string> patterns;
  double budget = 0.2;
  CLI::App app("Times steps on a recording.");
  app.add_option("file", path)->required();
  app.add_option("name", name)->required();
  app.add_option("variants", patterns, "names, or prefixes that end in a colon")->required();
  app.add_option("--seconds", budget, "the least time for each variant");
  CLI11_PARSE(app, argc, argv);

  const recording run(sso::safetensors::reader(path), name);
  std::map<std::string, replay> chosen;
  for (const auto& [variant, make] : known) {
    const auto matches = [&key = variant](const std::string& pattern) {
      return pattern.ends_with(':') ? key.starts_with(pattern) : key == pattern;
    };
    if (std::ranges::any_of(patterns, matches)) chosen[variant] = make(run);
  }

  std::map<std::string, samples> taken;
  std::map<std::string, double> spent;
  for (bool more = true; std::exchange(more, false);) {
    for (const auto& [variant, play] : chosen) {
      if (spent[variant] >= budget) continue;
      spent[variant] += seconds_of([&, &f = play, &into = taken[variant]] { f(into); });
      more = true;
    }
  }

  const auto info = sso::build_info();
  nlohmann::json result{{"build",
                         {{"blas", info.blas},
                          {"simd", info.simd},
                          {"onednn", info.onednn},
                          {"threads", info.threads}}},
                        {"scratch_bytes", sso::workspace::local().capacity()}};
  for (const auto& [variant, series] : taken) result["variants"][variant] = summarise(series);
  std::cout << result << '\n';
}
