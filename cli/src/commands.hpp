// The subcommands of `osprey`. Parsing, help and completion are all derived from one list.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <span>

#include "control/serving/job_client.hpp"
#include "formatting.hpp"

namespace osprey::cli {

using detail::JobClient;
using detail::NoAnswer;

/// The parsed command line of one command.
struct Invocation {
  /// The job's id or name. Empty to select the only running job.
  std::string job{};
  /// The positional arguments after the job.
  std::vector<std::string> arguments{};
  /// The value of each of the command's options, by name. A flag's value is empty unless the flag
  /// is given.
  std::map<std::string, std::string> options{};
  bool json = false;
};

struct Option {
  std::string name;
  /// The placeholder of the value, such as `FILE` or `text|json`. Empty for a flag.
  std::string value;
  std::string help;
  std::string fallback{};
};

struct Command {
  std::string name;
  std::string help;
  /// Gives the exit status. Throws `Error`.
  int (*run)(const Invocation& invocation);
  /// The placeholders of the positional arguments, such as `[JOB]` and `KEY`.
  std::vector<std::string> arguments{};
  std::vector<Option> options{};
  /// The arguments are a program's flags, and reach `run` unparsed.
  bool rawArguments = false;

  [[nodiscard]] bool takesJob() const { return !arguments.empty() && arguments.front() == "[JOB]"; }
};

std::span<const Command> commands();

/// Prints `json` if `--json` was given, and otherwise `text`. Returns the exit status 0.
int show(const Invocation& invocation, const Json& json, const std::string& text);

/// The alternatives in `one|other` or `[one|other]`. Empty if there is no `|`.
std::vector<std::string> parseChoices(const std::string& value);

}  // namespace osprey::cli
