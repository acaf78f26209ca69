// Matrices for a user who brings none: the checkpoint of a short run of the demo.
#pragma once

#include <array>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sso/io/safetensors.hpp>

namespace lab {

inline bool run_demo(std::string demo, std::string checkpoint) {
  std::string steps = "--steps=100";
  std::string save = "--save";
  const std::array<char*, 5> arguments{demo.data(), steps.data(), save.data(), checkpoint.data()};
  posix_spawn_file_actions_t to_stderr;
  posix_spawn_file_actions_init(&to_stderr);
  posix_spawn_file_actions_adddup2(&to_stderr, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawn(&child, demo.c_str(), &to_stderr, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&to_stderr);
  int status = 0;
  return failure == 0 && waitpid(child, &status, 0) == child && status == 0;
}

// The reader keeps the file open, so its name can go at once.
inline sso::safetensors::reader demo_checkpoint(const std::string& demo) {
  struct temporary_folder {
    std::string path = (std::filesystem::temp_directory_path() / "sso-ablate-XXXXXX").string();
    ~temporary_folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } folder;
  if (mkdtemp(folder.path.data()) == nullptr) throw sso::error("cannot make " + folder.path);
  const std::string checkpoint = folder.path + "/demo.safetensors";
  std::cerr << "No file was given, so the matrices come from a short run of the demo.\n";
  if (!run_demo(demo, checkpoint)) throw sso::error("the run of " + demo + " failed");
  return sso::safetensors::reader(checkpoint);
}

}  // namespace lab
