#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace demo {

// What decides the course of a run. A checkpoint keeps it, so `--resume` needs only the text.
struct recipe {
  std::filesystem::path text;
  std::string optimizer = "sso";
  std::string precision = "auto";
  std::uint64_t steps = 2000;
  std::uint64_t seed = 1;

  [[nodiscard]] std::map<std::string, std::string> notes() const {
    return {{"demo.optimizer", optimizer},
            {"demo.precision", precision},
            {"demo.steps", std::to_string(steps)},
            {"demo.seed", std::to_string(seed)},
            {"demo.text", text.empty() ? "repository" : "file"}};
  }
};

struct options : recipe {
  std::filesystem::path log;
  std::filesystem::path save;
  std::filesystem::path resume;
  std::optional<std::uint64_t> stop_after;
  int ranks = 1;
};

// Nothing after `--help`. Throws for a bad command line.
std::optional<options> parse_options(int argc, char** argv);

}  // namespace demo
