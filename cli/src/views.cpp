#include "views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "formatting.hpp"

namespace osprey::cli {
namespace {

std::string summaryLine(std::string_view name, std::string_view text) {
  return fmt::format("{:<12} {}\n", name, text);
}

std::string formatHolder(const Json& holder) {
  if (holder.is_null()) return "-";
  const std::string task =
      fmt::format("{}, task {}", printable(holder.at("operator")), printable(holder.at("task")));
  const Json& split = holder.at("splitName");
  return split.is_null() ? task : fmt::format("{}, in {}", printable(split), task);
}

std::string formatDropped(const Json& status) {
  const Json& ahead = status.at("recordsFarAhead");
  return fmt::format("{} late, {} bad{}", count(status.at("recordsLate")),
                     count(status.at("recordsBad")),
                     ahead == 0 ? "" : fmt::format(", {} too far ahead", count(ahead)));
}

std::string formatLag(const Json& seconds) {
  return seconds < 0 ? duration(-seconds.get<double>()) + " ahead of the clock"
                     : duration(seconds) + " behind";
}

std::string valueOfMetric(const Json& metric) {
  if (!metric.contains("min")) return count(metric.at("value"));
  return count(metric.at("min")) +
         (metric.at("min") == metric.at("max") ? "" : " to " + count(metric.at("max")));
}

std::string formatCheckpoints(const Json& checkpoints) {
  if (checkpoints.is_null()) return "none are taken";
  std::string text = printable(checkpoints.at("completed")) + " taken";
  if (const Json& latest = checkpoints.at("latest"); !latest.empty()) {
    const Json& last = latest.back();
    text += fmt::format(", the last at {}: {} in {}", printable(last.at("time")),
                        bytes(last.at("bytes")), duration(last.at("seconds")));
  }
  const Json& underWay = checkpoints.at("underWaySeconds");
  return underWay.is_null() || underWay < 1
             ? text
             : text + "; one has been under way for " + duration(underWay);
}

std::string formatSummary(const Json& status) {
  std::string text =
      fmt::format("{} ({}): {}. {}\n\n", printable(status.at("name")), printable(status.at("id")),
                  printable(status.at("health")), printable(status.at("summary")));
  text += summaryLine(
      "running",
      fmt::format("for {} on the {} engine; parallelism {}, workers {}, restarts {}, rescales {}",
                  duration(status.at("uptimeSeconds")), printable(status.at("engine")),
                  printable(status.at("parallelism")), printable(status.at("workers")),
                  printable(status.at("restarts")), printable(status.at("rescales"))));
  text += summaryLine(
      "records", fmt::format("{} read ({}/s), {} written ({}/s)", count(status.at("recordsRead")),
                             count(status.at("readPerSecond")), count(status.at("recordsWritten")),
                             count(status.at("writtenPerSecond"))));
  text += summaryLine("dropped", formatDropped(status));
  if (const Json& watermark = status.at("watermark"); !watermark.is_null()) {
    const std::string time = watermark.at("time").is_null()
                                 ? "none yet"
                                 : fmt::format("{}, {}", printable(watermark.at("time")),
                                               formatLag(watermark.at("lagSeconds")));
    text += summaryLine("watermark",
                        fmt::format("{}; held by {}", time, formatHolder(watermark.at("heldBy"))));
  }
  text += summaryLine("checkpoints", formatCheckpoints(status.at("checkpoints")));
  if (const Json& error = status.at("lastError"); !error.is_null())
    text += summaryLine("last error", fmt::format("{}: {}", printable(error.at("time")),
                                                  printable(error.at("message"))));
  if (!status.at("dashboard").is_null())
    text += summaryLine("dashboard", printable(status.at("dashboard")));
  return text;
}

std::vector<Json> linesOf(const Json& status, bool byTask) {
  std::vector<Json> rows;
  for (const Json& each : status.at("operators")) {
    for (const Json& part : byTask ? each.at("tasks") : Json::array({each})) {
      Json& row = rows.emplace_back(part);
      const Json& bottleneck = status.at("bottleneck");
      const bool slowest = !bottleneck.is_null() && bottleneck.at("operator") == each.at("name") &&
                           (!byTask || bottleneck.at("task") == part.at("task"));
      row["name"] = each.at("name");
      row["mark"] = slowest ? "<- bottleneck" : "";
    }
  }
  return rows;
}

}  // namespace

std::string formatJobs(const Json& jobs) {
  return table(
      {column("ID", "id"), column("NAME", "name"), column("HEALTH", "health"),
       column("UP", "uptimeSeconds", duration), column("PARALLELISM", "parallelism", count),
       column("READ/S", "readPerSecond", count), column("DASHBOARD", "dashboard")},
      jobs);
}

std::string formatStatus(const Json& status, bool byTask, bool busiestFirst) {
  std::vector<Json> rows = linesOf(status, byTask);
  if (busiestFirst)
    std::ranges::stable_sort(rows, std::greater{},
                             [](const Json& row) { return row.at("busy").get<double>(); });
  std::vector<Column> columns{
      column("OPERATOR", "name"),
      byTask ? column("TASK", "task", count) : column("TASKS", "parallelism", count),
      column("IN/S", "inPerSecond", count),
      column("OUT/S", "outPerSecond", count),
      column("BUSY", "busy", percent),
      column("BLOCKED", "blocked", percent),
      column("IDLE", "idle", percent),
      column("QUEUED", "recordsQueued", count)};
  const auto addIfAny = [&](const char* title, const char* field,
                            std::string (*show)(const Json&)) {
    const auto has = [&](const Json& row) {
      return row.contains(field) && !row.at(field).is_null() && row.at(field) != 0;
    };
    if (std::ranges::any_of(rows, has)) columns.push_back(column(title, field, show));
  };
  addIfAny("LATE", "recordsLate", count);
  addIfAny("BAD", "recordsBad", count);
  addIfAny("FAR AHEAD", "recordsFarAhead", count);
  addIfAny("KEYS", "stateKeys", count);
  addIfAny("MEMORY", "stateMemoryBytes", bytes);
  addIfAny("DISK", "stateDiskBytes", bytes);
  addIfAny("STATE", "stateBytes", bytes);
  addIfAny("LAG", "watermarkLagSeconds", duration);
  addIfAny("HELD BY", "heldBy", formatHolder);
  columns.push_back(column("", "mark"));

  std::string text = formatSummary(status) + '\n' + table(columns, rows);
  if (const Json& metrics = status.at("metrics"); !metrics.empty()) {
    text += '\n' + table({column("METRIC", "name"),
                          column("KIND", "kind"),
                          {"VALUE", valueOfMetric},
                          column("UPDATES", "count", count)},
                         metrics);
  }
  return text;
}

std::string formatInspection(const Json& inspection) {
  const Json& files = inspection.at("files");
  const auto noteOn = [](const Json& file) -> std::string {
    if (!file.at("error").is_null()) return printable(file.at("error"));
    return file.at("last") ? "its run ended with it" : "";
  };
  std::string text = inspection.at("finished") ? "The job has finished.\n\n" : "";
  text += table({column("FILE", "path"),
                 column("TAKEN", "time"),
                 column("SIZE", "bytes", bytes),
                 {"", noteOn, false}},
                files);
  const auto whole =
      std::ranges::find_if(files, [](const Json& file) { return file.at("error").is_null(); });
  if (whole == files.end()) return text;

  const auto tablesOf = [](const Json& saved) {
    std::vector<std::string> names;
    for (const Json& each : saved.at("tables")) names.push_back(printable(each.at("name")));
    return fmt::to_string(fmt::join(names, ", "));
  };
  return text + fmt::format("\nIn {}:\n", printable(whole->at("path"))) +
         table({column("OPERATOR", "name"),
                column("KIND", "kind"),
                column("TASKS", "parallelism", count),
                column("FINISHED", "finishedTasks", count),
                column("STATE", "bytes", bytes),
                column("WATERMARK", "watermark"),
                {"TABLES", tablesOf, false}},
               whole->at("operators"));
}

}  // namespace osprey::cli
