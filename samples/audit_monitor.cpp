// Follows an HDFS audit log, and writes an alert in JSON as soon as a user opens a sensitive path,
// or is denied too often. data/audit_monitor.yaml has the rules, and the keys for Kafka. The table
// `sensitive_paths` has more paths, and can be changed while it runs. With no log, it reads its
// own.
//
//   audit_monitor [LOG...] [--config FILE] [-D follow=false] [-D from_end=true] [-D output=FILE]
#include <filesystem>
#include <iostream>
#include <osprey/kafka.hpp>
#include <osprey/tables.hpp>

#include "hdfs_audit.hpp"

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct Event {
  osprey::Timestamp time;
  hdfs::Access access;
  std::string path;
};

enum class Reason : std::uint8_t { SensitivePath, TooManyDenials };
OSPREY_ENUM(Reason, SensitivePath, TooManyDenials);

struct Alert {
  osprey::Timestamp time;
  Reason reason{};
  std::string user;
  std::string path;
  bool denied = false;
};
OSPREY_FIELDS(Alert, time, reason, user, path, denied);

Alert alertFor(const Event& event, Reason reason) {
  return {event.time, reason, event.access.user, event.path, event.access.denied};
}

Event parse(std::string_view line) {
  hdfs::Access access = hdfs::parseAccess(line);
  const std::string rest = hdfs::field(line, "src=", "\t");  // a path may have spaces in it
  return {osprey::parseTimestamp(line.substr(0, line.find(' ', line.find(':')))), std::move(access),
          rest.substr(0, rest.rfind(" dst="))};
}

/// `/a/b` is within `/a`, and `/ab` is not.
bool isWithin(const fs::path& path, const fs::path& folder) {
  const fs::path rest = path.lexically_normal().lexically_relative(folder);
  return !rest.empty() && *rest.begin() != "..";
}

/// Alerts when a user opens something within a path that is listed, or is a key of the table.
struct SensitivePaths {
  std::vector<fs::path> listed;
  osprey::TableCache<std::string, std::string> table;  // from a path to why it is there

  void configure(osprey::Configurer& configurer) { configurer.name("sensitive").uses(table); }

  void process(const Event& event, osprey::Collector<Alert>& out) {
    if (event.access.command != "open") return;
    const auto covers = [&](const fs::path& folder) { return isWithin(event.path, folder); };
    if (std::ranges::any_of(listed, covers) ||
        std::ranges::any_of(table.entries(),
                            [&](const auto& entry) { return covers(entry.key); })) {
      out.push(alertFor(event, Reason::SensitivePath));
    }
  }
};

/// A user's `limit`th denial within any `window` is an alert, and the count then starts afresh.
struct Denials {
  std::size_t limit = 1;
  osprey::Duration window{};
  osprey::Duration outOfOrder{};
};
OSPREY_FIELDS(Denials, limit, window, outOfOrder);

/// An empty topic is none.
struct Kafka {
  std::string brokers;
  std::string input;
  std::string output;
};
OSPREY_FIELDS(Kafka, brokers, input, output);

osprey::StreamProducer<std::string> readLog(osprey::Environment& env, const Kafka& kafka) {
  if (!kafka.input.empty())
    return env.from(osprey::readKafka(kafka.brokers, kafka.input).anyBytes());
  std::vector<std::string> paths = env.args();
  const bool follows = env.config().get("follow", !paths.empty());
  if (paths.empty()) paths = {SAMPLE_DATA "/hdfs-audit.log"};
  return env.from(osprey::readLines(paths).anyBytes().follow(follows).fromEnd(
      env.config().get("from_end", false)));
}

void build(osprey::Environment& env) {
  osprey::Config& config = env.config();
  config.addDefaults(osprey::Config::fromFile(SAMPLE_DATA "/audit_monitor.yaml"));
  const auto sensitive = config.get<std::vector<fs::path>>("sensitive");
  const auto denials = config.get<Denials>("denials");
  if (!std::ranges::all_of(sensitive, &fs::path::is_absolute)) {
    throw osprey::UsageError{"each sensitive path must start with /"};
  }
  const auto kafka = config.get<Kafka>("kafka");

  const auto [events, others] =
      readLog(env, kafka).name("read").filter(hdfs::hasText).tryMap(parse);
  const auto opened = events.transform<Alert>(
      SensitivePaths{sensitive, {"sensitive_paths", config.get<osprey::Duration>("refresh")}});

  const auto isDenied = [](const Event& event) { return event.access.denied; };
  const auto denied =
      events.eventTime(&Event::time, osprey::outOfOrder(denials.outOfOrder).advanceWhenIdle(1s))
          .filter(isDenied)
          .groupByKey([](const Event& event) { return event.access.user; })
          .match(osprey::pattern<Event>("denied", isDenied)
                     .times(static_cast<std::int64_t>(denials.limit))
                     .within(denials.window))
          .name("repeated-denials")
          .map([](const auto& match) {
            return alertFor(match.steps["denied"].back(), Reason::TooManyDenials);
          });

  const auto alerts = opened.merge(denied);
  if (kafka.output.empty()) {
    alerts.to(osprey::writeJsonLines(config.get("output", "-")).append()).name("alerts");
  } else {
    alerts.to(osprey::writeKafka(kafka.brokers, kafka.output).key(&Alert::user)).name("alerts");
  }
  others.forEach([](const auto& failure) {
    std::cerr << "skipped, with " << failure.message << ": " << failure.record << '\n';
  });
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
