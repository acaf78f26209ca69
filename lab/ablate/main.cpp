// Which policies are worth their cost on these matrices?
#include <cstddef>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <unistd.h>
#include <CLI/CLI.hpp>

#include "curves.hpp"
#include "demo_run.hpp"
#include "measure.hpp"
#include "variants.hpp"

namespace {

struct options {
  std::optional<std::string> file;
  std::optional<std::string> csv;
  std::optional<std::string> curves;
  std::string only;
  lab::replay_settings replay;
};

void require_distinct(const std::optional<std::string>& one,
                      const std::optional<std::string>& other) {
  using std::filesystem::absolute;
  if (one && other && weakly_canonical(absolute(*one)) == weakly_canonical(absolute(*other))) {
    throw sso::error(*one + " and " + *other + " are the same file");
  }
}

lab::matrix_results measure_all(const lab::runnable_variants& variants, const lab::problem& given) {
  lab::matrix_results results{given.name,          given.rows(),           given.cols(),
                              given.spectral_norm, given.steps.size() - 1, {}};
  const bool terminal = isatty(STDERR_FILENO) != 0;
  for (std::size_t i = 0; i < variants.runs.size(); ++i) {
    if (terminal) std::cerr << "  variant " << i + 1 << '/' << variants.runs.size() << '\r';
    results.by_variant.push_back(variants.runs[i](given));
  }
  if (terminal) std::cerr << "\033[K";
  return results;
}

void finish(sso::io::atomic_file& file, const std::string& text) {
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

void ablate(const options& chosen) {
  chosen.replay.validate();
  require_distinct(chosen.file, chosen.csv);
  require_distinct(chosen.file, chosen.curves);
  require_distinct(chosen.csv, chosen.curves);
  // Opened first, so that a bad path does not cost a whole run.
  std::optional<sso::io::atomic_file> csv;
  std::optional<sso::io::atomic_file> curves_file;
  if (chosen.csv) csv.emplace(*chosen.csv);
  if (chosen.curves) curves_file.emplace(*chosen.curves);

  const auto file =
      chosen.file ? sso::safetensors::reader(*chosen.file) : lab::demo_checkpoint(SSO_DEMO);
  lab::contents found = lab::list_contents(file, chosen.only);
  const lab::runnable_variants variants(lab::variants);
  std::vector<lab::matrix_results> results;
  lab::json curves;
  std::size_t begun = 0;
  for (const std::string& name : found.pairs) {
    std::cerr << "matrix " << ++begun << '/' << found.pairs.size() << ": " << lab::printable(name)
              << '\n';
    try {
      const lab::problem given = lab::load_problem(file, found, name, chosen.replay);
      results.push_back(measure_all(variants, given));
      if (curves_file && curves.empty()) {
        curves["matrix"] = name;
        lab::trace_roots(curves, given.steps.back(), lab::traced_roots{});
        lab::map_singular_values(curves, lab::mapped_msigns{});
      }
    } catch (const lab::unusable& reason) {
      found.skipped[name + ".weight"] = found.skipped[name + ".momentum"] = reason.what();
    }
  }

  for (const auto& [name, reason] : found.skipped) {
    std::cout << "skipped " << lab::printable(name) << ": " << lab::printable(reason) << '\n';
  }
  if (results.empty()) {
    file.refuse("has no pair of matrices NAME.weight and NAME.momentum that can be measured");
  }
  const auto build = sso::build_info();
  std::cout << build.blas << ", " << build.simd << ", threads: " << build.threads << '\n';
  lab::print_table(std::cout, variants.names, results);
  if (csv) finish(*csv, lab::to_csv(variants.names, results));
  if (curves_file) finish(*curves_file, curves.dump());
}

}  // namespace

int main(int argc, char** argv) {
  options chosen;
  CLI::App app("Compares the time and the accuracy of SSO's variants.", "./dev ablate");
  app.add_option("FILE", chosen.file,
                 "A safetensors file with NAME.weight, NAME.momentum and, if you have them, "
                 "NAME.next_gradients. Without it, the demo trains for a moment");
  app.add_option("--csv", chosen.csv, "Write one row for each variant and matrix here");
  app.add_option("--curves", chosen.curves, "Write the JSON for two more of ./dev plots here");
  app.add_option("--only", chosen.only, "Take only the pairs whose NAME contains this text");
  app.add_option("--learning-rate", chosen.replay.learning_rate, "Of the replayed steps")
      ->capture_default_str();
  app.add_option("--beta", chosen.replay.beta, "Of the replayed momentum")->capture_default_str();
  try {
    app.parse(argc, argv);
    ablate(chosen);
  } catch (const CLI::ParseError& failure) {
    return app.exit(failure) == 0 ? 0 : 1;
  } catch (const std::exception& failure) {
    std::cerr << lab::printable(failure.what()) << '\n';
    return 1;
  }
}
