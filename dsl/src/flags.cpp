#include "flags.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <osprey/detail/config/text.hpp>

namespace osprey::detail {
namespace {

void define(Config& config, const std::string& definition) {
  const std::size_t equals = definition.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw UsageError{fmt::format("-D: expected KEY=VALUE, found '{}'", definition)};
  }
  ConfigAccess::addFlag(config, "-D", definition.substr(0, equals), definition.substr(equals + 1));
}

[[noreturn]] void refuseFlag(const CLI::App& app, const std::string& flag) {
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string name = flag.substr(0, flag.find('='));
  const std::string meant = nearest(name, known);
  throw UsageError{fmt::format(
      "unknown flag {}; {}", name,
      isNearMiss(name, meant) ? "did you mean " + meant + '?' : "--help lists the flags")};
}

}  // namespace

DagFormat formatNamed(std::string_view name) {
  // A flag with no value reads as true.
  if (name == "text" || name == "true") return DagFormat::Text;
  if (name == "dot") return DagFormat::Dot;
  if (name == "json") return DagFormat::Json;
  if (name == "svg") return DagFormat::Svg;
  throw UsageError{fmt::format("--print-dag: expected text, dot, json or svg, found '{}'", name)};
}

bool readFlags(std::span<const char* const> words, Pipeline& pipeline) {
  Config& config = pipeline.config;
  const bool inherited = pipeline.worker != nullptr;
  if (inherited) config = pipeline.worker->given();
  CLI::App app;
  app.allow_extras();
  // Each takes effect as it is read, so that the later of two wins.
  const auto add = [&](const std::string& name, const std::string& value, const std::string& help,
                       const std::function<void(const std::string&)>& apply) {
    const auto skip = [](const std::string& /*given*/) {};
    app.add_option_function<std::string>(name, inherited ? skip : apply, help)
        ->type_name(value)
        ->trigger_on_parse();
  };
  add("--config", "FILE", "Read configuration from a YAML file; a later file wins",
      [&](const std::string& path) { ConfigAccess::addFile(config, path); });
  add("-D", "KEY=VALUE", "Set one configuration value",
      [&](const std::string& definition) { define(config, definition); });
  const auto addKey = [&](const std::string& name, const std::string& value, const std::string& key,
                          const std::string& help) {
    add(name, value, help, [=, &config](const std::string& given) {
      // An unset shell variable must not quietly turn checkpoints off.
      if (given.empty())
        throw UsageError{fmt::format("{}: expected {}, found nothing", name, value)};
      ConfigAccess::addFlag(config, name, key, given);
    });
  };
  addKey("--parallelism", "N|auto", "osprey.parallelism",
         "Tasks of a source that can be split, and after a grouping");
  addKey("--workers", "N", "osprey.workers.count", "Spread the tasks over N processes");
  addKey("--engine", "local|flink", "osprey.engine",
         "Run on this machine, or on the Flink cluster at osprey.flink.url");
  addKey("--checkpoint-dir", "DIR", "osprey.checkpoint.dir",
         "Checkpoint there, and resume from there");
  addKey("--from-savepoint", "FILE", "osprey.checkpoint.savepoint", "Start from a savepoint");
  add("--take-over", "JOB", "Take the place of a running job that has the same --checkpoint-dir",
      [&](const std::string& job) {
        if (job.empty()) throw UsageError{"--take-over: expected JOB, found nothing"};
        pipeline.takesOver = job;
      });
  app.add_flag("--ui")
      ->description("Serve the dashboard and /metrics on loopback; =PORT chooses the port")
      ->trigger_on_parse()
      ->each([&](const std::string& port) {
        if (!inherited)
          ConfigAccess::addFlag(config, "--ui", "osprey.ui.port", port == "true" ? "auto" : port);
      });
  const CLI::Option* dag = app.add_flag("--print-dag")
                               ->description("Print the plan and exit; also =dot, =json and =svg");
  app.add_flag("--print-config", pipeline.printConfig,
               "Print each configuration value with its origin, and exit");
  app.footer("Other arguments, and all after --, are the program's own.");
  const auto dashes = std::ranges::find(words, std::string_view{"--"});

  try {
    app.parse(static_cast<int>(dashes - words.begin()), words.data());
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError{error.what()};
  }
  pipeline.args = app.remaining();
  for (const std::string& arg : pipeline.args) {
    if (arg.starts_with('-') && arg.find_first_of("0123456789.") != 1 && arg != "-")
      refuseFlag(app, arg);
  }
  if (dashes != words.end()) pipeline.args.insert(pipeline.args.end(), dashes + 1, words.end());
  if (dag->count() > 0) pipeline.printDag = formatNamed(dag->results().back());
  pipeline.given = config;
  return true;
}

}  // namespace osprey::detail
