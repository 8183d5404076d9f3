#include "commands.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <charconv>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/disk.hpp>
#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/core/log.hpp>
#include <sstream>
#include <thread>

#include "checkpoint/inspection.hpp"
#include "completion.hpp"
#include "discovery.hpp"
#include "formatting.hpp"
#include "pipelines.hpp"
#include "state_dump.hpp"
#include "views.hpp"

namespace osprey::cli {
namespace {

std::size_t parseWholeNumber(std::string_view what, std::string_view text, std::size_t least,
                             std::size_t most) {
  std::size_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem == std::errc{} && end == text.end() && number >= least && number <= most)
    return number;
  throw UsageError{fmt::format("{}: expected a whole number from {} to {}, found '{}'", what, least,
                               most, text)};
}

/// The value of `--count`, or 0 for no limit.
std::size_t countOption(const Invocation& invocation) {
  const std::string& given = invocation.options.at("--count");
  return given.empty() ? 0 : parseWholeNumber("--count", given, 1, 1'000'000'000);
}

int list(const Invocation& invocation) {
  Json jobs = Json::array();
  for (const JobClient& job : JobClient::all()) {
    Json status = job.tryStatus().value_or(Json{{"id", job.id()}, {"health", "no answer"}});
    status.erase("operators");
    jobs.push_back(std::move(status));
  }
  return show(invocation, jobs, formatJobs(jobs));
}

int status(const Invocation& invocation) {
  const Json answer = JobClient::find(invocation.job).send({{"command", "status"}});
  return show(invocation, answer,
              formatStatus(answer, !invocation.options.at("--tasks").empty(), false));
}

/// Replaces what the terminal shows with as much of the text as fits.
std::string asScreen(const std::string& text) {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  std::string screen = "\033[H\033[?7l";  // long lines are cut, and do not wrap
  std::istringstream lines{text};
  std::string line;
  for (unsigned row = 1; row != size.ws_row && std::getline(lines, line); ++row)
    screen += line + "\033[K\n";
  return screen + "\033[?7h\033[J";
}

int top(const Invocation& invocation) {
  const std::string& given = invocation.options.at("--interval");
  const Duration interval = detail::parseDuration(given).value_or(Duration::zero());
  if (interval < std::chrono::milliseconds{100})
    throw UsageError{
        fmt::format("--interval: expected a duration from 100ms, such as 2s, found '{}'", given)};
  const std::size_t most = countOption(invocation);
  const JobClient job = JobClient::find(invocation.job);
  for (std::size_t shown = 1;; ++shown) {
    Json answer;
    try {
      answer = job.send({{"command", "status"}});
    } catch (const NoAnswer&) {
      if (shown == 1 || job.running()) throw;
      return 0;
    }
    const std::string text = formatStatus(answer, !invocation.options.at("--tasks").empty(), true);
    print(invocation.json              ? jsonText(answer) + '\n'
          : isatty(STDOUT_FILENO) != 0 ? asScreen(text)
                                       : text + '\n');
    if (shown == most) return 0;
    std::this_thread::sleep_for(interval);
  }
}

int plan(const Invocation& invocation) {
  const std::string format = invocation.json ? "json" : invocation.options.at("--format");
  const Json answer =
      JobClient::find(invocation.job)
          .send(
              {{"command", "plan"}, {"format", format}, {"view", invocation.options.at("--view")}},
              std::nullopt);
  print(answer.at("plan").get<std::string>());
  return 0;
}

/// Writes a tap's records to stdout or to a file. It creates the file only once the job has
/// accepted the request, so that a mistake leaves no file behind.
class TapOutput {
 public:
  explicit TapOutput(std::string path) : path_{std::move(path)} {}

  void add(std::string_view text) {
    if (path_.empty()) return print(text);
    if (!file_)
      file_ =
          detail::Descriptor{open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
    const std::error_code error = file_ ? detail::writeAll(file_.get(), text) : detail::lastError();
    if (error) throw Error{fmt::format("cannot write '{}': {}", path_, error.message())};
  }

 private:
  std::string path_;
  detail::Descriptor file_;
};

int tap(const Invocation& invocation) {
  const std::size_t rate = parseWholeNumber("--rate", invocation.options.at("--rate"), 1, 10'000);
  const std::size_t most = countOption(invocation);
  TapOutput output{invocation.options.at("--output")};
  std::size_t shown = 0;
  const Json request{
      {"command", "tap"}, {"operator", invocation.arguments.front()}, {"rate", rate}};
  JobClient::find(invocation.job).sendStreaming(request, std::nullopt, [&](const Json& part) {
    if (!part.contains("records")) return false;
    std::string lines;
    for (const Json& record : part.at("records")) {
      lines += (invocation.json ? jsonText(record) : printable(record.at("record"))) + '\n';
      if (++shown == most) break;
    }
    output.add(lines);
    if (part.contains("sampled"))
      detail::logInfo(fmt::format(
          "some records are left out, since more pass than --rate {} or 10 MB a second allows",
          rate));
    return most == 0 || shown < most;
  });
  return 0;
}

int showProperties(const Invocation& invocation, const Json& answer, bool bare) {
  std::string text;
  for (const auto& [key, value] : answer.at("properties").items())
    text += (bare ? "" : printable(key) + ": ") + printable(value) + '\n';
  return show(invocation, answer.at("properties"), text);
}

int get(const Invocation& invocation) {
  std::string job = invocation.job;
  std::string key = invocation.arguments.empty() ? "" : invocation.arguments.front();
  if (job.empty() && !key.empty() && !JobClient::matching(key).empty()) job.swap(key);
  const Json answer = JobClient::find(job).send({{"command", "get"}, {"key", key}});
  return showProperties(invocation, answer, !key.empty() && answer.at("properties").size() == 1);
}

int set(const Invocation& invocation) {
  constexpr std::size_t longest = 1U << 15U;
  if (invocation.arguments[1].size() > longest)
    throw UsageError{fmt::format("a value may have {} bytes at most", longest)};
  const Json request{
      {"command", "set"}, {"key", invocation.arguments[0]}, {"value", invocation.arguments[1]}};
  return showProperties(invocation, JobClient::find(invocation.job).send(request), false);
}

int savepoint(const Invocation& invocation) {
  const Json request{{"command", "savepoint"},
                     {"path", detail::toAbsolutePath(invocation.options.at("--to"))}};
  const Json answer = JobClient::find(invocation.job).send(request, std::nullopt);
  return show(invocation, answer, printable(answer.at("savepoint")) + '\n');
}

int rescale(const Invocation& invocation) {
  const Json request{{"command", "rescale"},
                     {"parallelism", parseWholeNumber("PARALLELISM", invocation.arguments[0], 1,
                                                      detail::maxParallelism)}};
  const JobClient job = JobClient::find(invocation.job);
  const Json answer = job.send(request, std::nullopt);
  return show(invocation, answer,
              fmt::format("job {} goes on with parallelism {}\n", job.id(),
                          printable(answer.at("parallelism"))));
}

int showEnd(const Invocation& invocation, const JobClient& job, const Json& state) {
  return show(invocation, {{"id", job.id()}, {"state", state}},
              fmt::format("job {} is {}\n", job.id(), printable(state)));
}

int end(const Invocation& invocation, const char* how) {
  const JobClient job = JobClient::find(invocation.job);
  const Json request{{"command", how}, {"wait", invocation.options.at("--no-wait").empty()}};
  return showEnd(invocation, job, job.send(request, std::nullopt).at("state"));
}

int kill(const Invocation& invocation) {
  const JobClient job = JobClient::find(invocation.job);
  job.kill();
  return showEnd(invocation, job, "killed");
}

int inspect(const Invocation& invocation) {
  if (const std::string& name = invocation.options.at("--dump"); !name.empty()) {
    printState(invocation.arguments.front(), name);
    return 0;
  }
  const Json found = Json::parse(detail::inspectCheckpoints(invocation.arguments.front()));
  show(invocation, found, formatInspection(found));
  const Json& files = found.at("files");
  return std::ranges::all_of(files, [](const Json& file) { return file.at("error").is_null(); })
             ? 0
             : 1;
}

int completion(const Invocation& invocation) {
  print(completionScript(invocation.arguments.front()));
  return 0;
}

}  // namespace

int show(const Invocation& invocation, const Json& json, const std::string& text) {
  print(invocation.json ? jsonText(json, 2) + '\n' : text);
  return 0;
}

std::span<const Command> commands() {
  const Option tasks{"--tasks", "", "Give each task a line"};
  const Option noWait{"--no-wait", "", "Return before the job has ended"};
  const Option store{"--store", "STORE", "As osprey.discovery.store"};
  const Option config{"--config", "FILE", "Take osprey.discovery from a job's configuration"};
  // clang-format off
  static const std::vector<Command> all{
      {"run", "Run a pipeline that is written in YAML, with any flag of a program's", runPipeline, {"FILE", "[FLAGS]"}, {}, true},
      {"check", "Find the mistakes in a pipeline, and run nothing", checkPipeline, {"FILE", "[FLAGS]"}, {}, true},
      {"plugins", "List the plugins, with their properties", listPlugins, {"[PLUGIN]"},
       {{"--library", "FILE", "Those of a shared library"}}},
      {"list", "List this user's running jobs", list},
      {"status", "Show whether a job is healthy, and each operator's load", status, {"[JOB]"}, {tasks}},
      {"top", "Keep showing that, with the busiest operator first", top, {"[JOB]"},
       {tasks,
        {"--interval", "DURATION", "How often", "1s"},
        {"--count", "N", "Leave after this many"}}},
      {"plan", "Print the plan that a job runs", plan, {"[JOB]"},
       {{"--format", "text|dot|json|svg", "As --print-dag", "text"},
        {"--view", "logical|expanded|physical", "Which graph svg draws", "physical"}}},
      {"tap", "Print or record the records that an operator gives, or a sink takes", tap, {"[JOB]", "OPERATOR"},
       {{"--count", "N", "Leave after this many records"},
        {"--rate", "N", "The most records in a second, up to 10000", "100"},
        {"--output", "FILE", "Add them to a file"}}},
      {"get", "Print the properties that can change while a job runs", get, {"[JOB]", "[KEY]"}},
      {"set", "Change a property", set, {"[JOB]", "KEY", "VALUE"}},
      {"savepoint", "Take a savepoint, and print its path", savepoint, {"[JOB]"},
       {{"--to", "FILE", "Write it there, and not to the checkpoint folder"}}},
      {"rescale", "Go on from a checkpoint with another parallelism", rescale, {"[JOB]", "PARALLELISM"}},
      {"apply", "Move a job to a changed pipeline, with its state", applyPipeline, {"[JOB]", "FILE"},
       {{"--dry-run", "", "Only show what would change"}}},
      {"stop", "End a job as Ctrl-C does: with checkpoints, it can be resumed",
       [](const Invocation& invocation) { return end(invocation, "stop"); }, {"[JOB]"}, {noWait}},
      {"drain", "End a job for good after the records already read, and close its windows",
       [](const Invocation& invocation) { return end(invocation, "drain"); }, {"[JOB]"}, {noWait}},
      {"kill", "End a job at once, with no checkpoint", kill, {"[JOB]"}},
      {"inspect", "Check a checkpoint folder or a savepoint, and show what it holds", inspect, {"PATH"},
       {{"--dump", "OPERATOR", "Print its keys, states and timers as JSON Lines"}}},
      {"streams", "List the publishers of named streams, or disable or enable one", streams,
       {"[list|disable|enable]", "[STREAM]", "[PUBLISHER]"}, {store, config}},
      {"properties", "List, set or unset the properties that are kept for jobs to pick up", storedProperties,
       {"[list|set|unset]", "[NAME]", "[VALUE]"},
       {{"--job", "NAME", "For the jobs of this name, and not for all"},
        {"--operator", "NAME", "For this operator of theirs"}, store, config}},
      {"keys", "Print a new pair of keys for named streams", printKeys},
      {"completion", "Print the completion script for a shell", completion, {"bash|zsh|fish"}},
  };
  // clang-format on
  return all;
}

std::vector<std::string> parseChoices(const std::string& value) {
  std::vector<std::string> choices;
  if (value.starts_with('[')) return parseChoices(value.substr(1, value.size() - 2));
  std::istringstream parts{value.find('|') == std::string::npos ? "" : value};
  for (std::string part; std::getline(parts, part, '|');) choices.push_back(part);
  return choices;
}

}  // namespace osprey::cli
