// What the command can be asked to do. Parsing, help and completion all follow from one list.
#pragma once

#include <map>
#include <span>

#include "remote.hpp"

namespace osprey::cli {

/// One use of a command.
struct Call {
  /// Empty for the only one that runs.
  std::string job{};
  /// Those after the job.
  std::vector<std::string> words{};
  /// Each of the command's, by its name. One that takes no value is empty unless it is given.
  std::map<std::string, std::string> options{};
  bool json = false;
};

struct Option {
  std::string name;
  /// Such as `FILE` or `text|json`. Empty if it takes none.
  std::string value;
  std::string help;
  std::string fallback{};
};

struct Command {
  std::string name;
  std::string help;
  /// Gives the exit status. Throws `Error`.
  int (*run)(const Call& call);
  /// Such as `[JOB]` and `KEY`.
  std::vector<std::string> words{};
  std::vector<Option> options{};
  /// Its words are a program's, and reach it as they are.
  bool passesOn = false;

  [[nodiscard]] bool takesJob() const { return !words.empty() && words.front() == "[JOB]"; }
};

std::span<const Command> commands();

/// Prints one or the other, and gives 0.
int show(const Call& call, const Json& json, const std::string& text);

/// The parts of `one|other` or `[one|other]`. None if there is no bar.
std::vector<std::string> choicesIn(const std::string& value);

}  // namespace osprey::cli
