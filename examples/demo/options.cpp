#include "options.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include <sso/io/safetensors/reader.hpp>

namespace demo {
namespace {

namespace fs = std::filesystem;

void declare(CLI::App& app, options& chosen) {
  const auto from = [](std::int64_t least) { return CLI::Range(least, std::int64_t{1} << 40); };
  const auto file = [](const std::string& name) { return name.empty() ? "needs a file name" : ""; };
  app.add_option("FILE", chosen.text, "Text to learn; without it, this repository's")->check(file);
  app.add_option("--optimizer", chosen.optimizer, "The rule for the hidden matrices")
      ->check(CLI::IsMember({"sso", "muon_sphere", "muon", "adamw"}))
      ->capture_default_str();
  app.add_option("--precision", chosen.precision, "Of msign; auto is bf16 where the CPU has it")
      ->check(CLI::IsMember({"auto", "float", "bf16"}))
      ->capture_default_str();
  app.add_option("--steps", chosen.steps, "The length of the run and of its schedule")
      ->check(from(1))
      ->capture_default_str();
  app.add_option("--seed", chosen.seed, "For the first weights and the batches")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX))
      ->capture_default_str();
  app.add_option("--log", chosen.log, "Write a CSV row for each step")->check(file);
  app.add_option("--save", chosen.save, "Write a checkpoint at the end, or on Ctrl-C")->check(file);
  app.add_option("--resume", chosen.resume, "Go on from a checkpoint")->check(file);
  app.add_option("--stop-after", chosen.stop_after, "Stop after this step of the run")
      ->check(from(0));
  app.add_option("--ranks", chosen.ranks, "MPI ranks, which share each batch")
      ->check(CLI::Range(1, 256));
}

// Options that the command line leaves out are the checkpoint's, and pass the same checks.
void inherit(CLI::App& app, const fs::path& path) {
  const sso::safetensors::reader checkpoint(path);
  for (const auto& [key, unused] : recipe{}.notes()) {
    const auto saved = checkpoint.metadata().find(key);
    if (saved == checkpoint.metadata().end()) {
      checkpoint.refuse("is not a checkpoint of the demo: it has no entry " + key);
    }
    if (key == "demo.text") {
      if (saved->second == "file" && app.count("FILE") == 0) {
        checkpoint.refuse("was trained on a FILE: name it again");
      }
      continue;
    }
    CLI::Option* const option = app.get_option("--" + key.substr(key.find('.') + 1));
    if (option->count() > 0 && option->as<std::string>() != "auto") continue;
    option->clear();
    try {
      option->add_result(saved->second)->run_callback();
    } catch (const CLI::ParseError& failure) {
      checkpoint.refuse(std::string("holds a bad ") + failure.what());
    }
  }
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return !a.empty() && !b.empty() &&
         (fs::equivalent(a, b, missing) ||
          fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b)));
}

void require_apart(const options& chosen) {
  const auto refuse_if = [](bool clash, const std::string& what) {
    if (clash) throw std::runtime_error(what + " name the same file, which would be overwritten");
  };
  refuse_if(same_file(chosen.save, chosen.text), "--save and FILE");
  refuse_if(same_file(chosen.log, chosen.text), "--log and FILE");
  refuse_if(same_file(chosen.log, chosen.save), "--log and --save");
  refuse_if(same_file(chosen.log, chosen.resume), "--log and --resume");
}

}  // namespace

std::optional<options> parse_options(int argc, char** argv) {
  CLI::App app("Trains a small byte-level language model on the spectral sphere.", "demo");
  options chosen;
  declare(app, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return std::nullopt;
  }
  require_apart(chosen);
  if (!chosen.resume.empty()) inherit(app, chosen.resume);
  return chosen;
}

}  // namespace demo
