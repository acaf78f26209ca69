// Runs under mpiexec, against the same model on one rank. Every rank makes every check.
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <string>

#include <sso/interop/mpi.hpp>
#include <sso/io/checkpoint.hpp>

#include "files.hpp"
#include "support/catch.hpp"
#include "toy.hpp"

namespace {

using test::rule;
using test::toy;

const sso::mpi::communicator& world() {
  static const int started = [] {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    return std::atexit([] { MPI_Finalize(); });
  }();
  REQUIRE(started == 0);
  static const sso::mpi::communicator all(MPI_COMM_WORLD);
  return all;
}

struct fixture {
  int rank = world().rank();
  int last = world().size() - 1;
  // Buckets of 60 elements, so that some hold several matrices and an owner has several.
  toy sharded{rule::custom, 1, sso::over_mpi<float>(MPI_COMM_WORLD, 60)};
  toy alone{rule::custom};
  test::scratch_folder own_folder;
  std::string shared_file = own_folder / "shared";

  fixture() {
    REQUIRE(last > 0);
    world().broadcast_text(shared_file, 0);
    sharded.model.init(sso::rescale);
    alone.model.init(sso::rescale);
  }
  fixture(const fixture&) = delete;
  fixture& operator=(const fixture&) = delete;
  ~fixture() { MPI_Barrier(MPI_COMM_WORLD); }

  // No rank has a gradient for "conv", and only the last has one for "plain".
  [[nodiscard]] toy::tensors gradients_of(const toy& run, int which) const {
    auto G = run.gradients(which);
    G.erase("conv");
    if (which != last) G.erase("plain");
    return G;
  }

  void step_both() {
    toy::tensors mean;
    for (int which = 0; which <= last; ++which) {
      for (const auto& [name, values] : gradients_of(alone, which)) {
        mean[name].resize(values.size());
        for (std::size_t i = 0; i < values.size(); ++i) mean[name][i] += values[i] / (last + 1);
      }
    }
    const auto expected = alone.step(mean);
    const auto report = sharded.step(gradients_of(sharded, rank));
    CHECK(report.gradient_norm == Approx(expected.gradient_norm));
    CHECK(report.skipped == 1);
    CHECK(report.msign_calls == expected.msign_calls);
  }

  // The toy's gradients have few digits, so their mean over two or four ranks is exact.
  void expect_same_weights() const { CHECK(sharded.weights == alone.weights); }
};

}  // namespace

TEST_CASE_METHOD(fixture, "ranks step as one does on the mean gradient, and share the state") {
  for (int step = 0; step < 4; ++step) step_both();
  expect_same_weights();
  std::vector<double> holders;
  for (const auto& matrix : sharded.model.matrices()) holders.push_back(matrix.state ? 1 : 0);
  CHECK(std::ranges::count(holders, 1) > 0);
  world().sum(holders);
  CHECK(holders == std::vector<double>(11, 1));
  CHECK(sso::summary(sharded.model) == sso::summary(alone.model));
}

TEST_CASE_METHOD(fixture, "bad input on one rank stops the step on all") {
  const auto before = sharded.weights;
  for (int culprit = 0; culprit <= last; ++culprit) {
    const std::string blame = "rank " + std::to_string(culprit) + ": ";
    auto G = sharded.gradients(rank);
    if (rank == culprit) G["qkv"][0] = std::numeric_limits<float>::quiet_NaN();
    CHECK_THROWS_WITH(sharded.step(G),
                      ContainsSubstring(blame + "qkv[0]: the gradient holds a NaN"));
    CHECK_THROWS_WITH(sharded.model.step({{rank == culprit ? "typo" : "bias", G["bias"]}}),
                      ContainsSubstring(blame) && ContainsSubstring("typo"));
  }
  CHECK(sharded.weights == before);
  step_both();
  expect_same_weights();
}

TEST_CASE_METHOD(fixture, "a checkpoint moves between numbers of ranks") {
  step_both();
  sso::save(sharded.model, shared_file);
  step_both();
  sso::load(alone.model, shared_file);
  CHECK(alone.model.step_count() == 1);
  sso::save(alone.model, own_folder / "again");
  CHECK((test::read_file(own_folder / "again") == test::read_file(shared_file)));
  sso::load(sharded.model, own_folder / "again");
  step_both();
  step_both();
  expect_same_weights();
}

TEST_CASE_METHOD(fixture, "a save or a load that fails on one rank fails on all") {
  CHECK_THROWS_WITH(sso::save(sharded.model, shared_file + "/no/folder"),
                    ContainsSubstring("rank 0: cannot write"));
  sso::save(sharded.model, shared_file);
  CHECK_THROWS_WITH(sso::load(sharded.model, shared_file + (rank == last ? ".absent" : "")),
                    ContainsSubstring("No such file"));
  alone.train(rank);
  sso::save(alone.model, own_folder / "stale");
  CHECK_THROWS_WITH(sso::load(sharded.model, own_folder / "stale"),
                    ContainsSubstring("rank 1: its checkpoint"));
}

TEST_CASE_METHOD(fixture, "ranks with different models are refused") {
  toy different(rank == last ? rule::sso : rule::custom, 1, sso::over_mpi<float>());
  CHECK_THROWS_WITH(different.model.init(sso::rescale), ContainsSubstring("differs from rank 0's"));
}
