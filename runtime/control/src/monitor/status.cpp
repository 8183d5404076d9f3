// A job as JSON.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "control/monitor/overview.hpp"

namespace osprey::detail {
namespace {

Json secondsOrNull(std::optional<Duration> span) { return span ? Json(secondsIn(*span)) : Json{}; }

double rounded(double number) { return std::round(number * 1000) / 1000; }

Json describeHolder(const Snapshot& snapshot, TaskId id) {
  const std::optional<SourceSplit> split = snapshot.slowestSplit(id);
  return {{"operator", snapshot.deployment->labels[id.component]},
          {"task", id.task},
          {"split", split && split->split != wholeInput ? Json(split->split - 1) : Json{}},
          {"splitName", split ? Json(snapshot.describe(*split)) : Json{}}};
}

Json describeDropped(const RecordCounts& records) {
  return {{"recordsDropped", records.late + records.farAhead},
          {"recordsLate", records.late},
          {"recordsFarAhead", records.farAhead},
          {"recordsBad", records.bad}};
}

/// Adds the fields that an operator and its tasks have in common.
void addNumbers(Json& json, const Snapshot& snapshot, const RecordCounts& records,
                const TaskView& view) {
  const auto& [counts, rates] = view;
  json.update({{"recordsIn", records.in}, {"recordsOut", records.out}});
  json.update(describeDropped(records));
  json.update({{"recordsQueued", counts.queued},
               {"inPerSecond", rounded(rates.in)},
               {"outPerSecond", rounded(rates.out)},
               {"busy", rounded(rates.busy)},
               {"idle", rounded(rates.idle)},
               {"blocked", rounded(rates.blocked)},
               {"stateBytes", counts.stateBytes},
               {"stateKeys", counts.stateKeys},
               {"stateMemoryBytes", counts.stateMemoryBytes},
               {"stateDiskBytes", counts.stateDiskBytes},
               {"watermark", toJson(counts.watermark)},
               {"watermarkLagSeconds", secondsOrNull(snapshot.lagOf(counts.watermark))}});
}

Json describeTask(const Snapshot& snapshot, TaskId id) {
  const Component& component = snapshot.topology().components[id.component];
  Json task{{"task", id.task}, {"worker", component.placement.hostOf(id.task)}};
  addNumbers(task, snapshot, recordsOf(component, snapshot.at(id).counts), snapshot.at(id));
  const bool isOwnHolder = snapshot.slowestSplit(id) || snapshot.at(id).counts.holdsWatermark;
  const std::optional<TaskId> holder = isOwnHolder ? id : snapshot.holderOf(id);
  task["heldBy"] = holder ? describeHolder(snapshot, *holder) : Json{};
  return task;
}

Json describeOperator(const Snapshot& snapshot, std::size_t index) {
  const Component& component = snapshot.topology().components[index];
  const TaskView whole = snapshot.combined(index);
  Json json{{"name", snapshot.deployment->labels[index]},
            {"kind", component.kind},
            {"type", component.signature},
            {"role", component.isSpout()  ? "source"
                     : component.isSink() ? "sink"
                                          : "step"},
            {"stage", snapshot.topology().stageOf(index) + 1},
            {"parallelism", component.parallelism}};
  addNumbers(json, snapshot, snapshot.records(index), whole);
  const Rates& rates = whole.rates;
  const double third = component.outputs.size() > 2 ? rates.bad : 0;
  const std::array outputs{rates.out - rates.sideOutput, rates.sideOutput + rates.dropped - third,
                           third};
  json["outputsPerSecond"] = Json::array();
  for (std::size_t output = 0; output < component.outputs.size(); ++output) {
    json["outputsPerSecond"].push_back(rounded(outputs.at(output)));
  }
  for (std::size_t task = 0; task < component.parallelism; ++task) {
    json["tasks"].push_back(describeTask(snapshot, {index, task}));
  }
  return json;
}

Json describeWatermark(const Snapshot& snapshot) {
  const std::optional<TaskId> behind = snapshot.furthestBehind();
  if (!behind) return {};
  const Timestamp watermark = snapshot.at(*behind).counts.watermark;
  return {{"time", toJson(watermark)},
          {"lagSeconds", secondsOrNull(snapshot.lagOf(watermark))},
          {"heldBy", describeHolder(snapshot, snapshot.firstHolderOf(*behind))}};
}

Json describeLosses(const Snapshot& snapshot) {
  Json losses = Json::array();
  for (const auto& [component, cause, share] : lossesOf(snapshot)) {
    losses.push_back(
        {{"operator", snapshot.deployment->labels[component]}, {"cause", cause}, {"share", share}});
  }
  return losses;
}

Json describeCheckpoints(const Overview& job) {
  if (!job.snapshot.deployment->job.settings.checkpoint.on()) return {};
  Json latest = Json::array();
  for (const auto& [number, time, duration, bytes] : job.jobHistory.checkpoints) {
    latest.push_back({{"number", number},
                      {"time", toJson(time)},
                      {"seconds", secondsIn(duration)},
                      {"bytes", bytes}});
  }
  const std::optional<Timestamp>& began = job.jobHistory.checkpointBegan;
  return {{"completed", job.report.checkpoints},
          {"underWaySeconds", began ? Json(secondsIn(job.snapshot.time - *began)) : Json{}},
          {"latest", latest}};
}

Json describeMetric(const MetricSpec& metric, const std::vector<std::span<const double>>& rows,
                    std::span<const double> earlier) {
  const bool isGauge = metric.kind == MetricSpec::Kind::Gauge;
  double value = earlier.empty() || isGauge ? 0 : earlier[metric.first + MetricSpec::value];
  double count = earlier.empty() ? 0 : earlier[metric.first + MetricSpec::updates];
  std::vector<double> values;
  for (const std::span<const double> row : rows) {
    if (row[metric.first + MetricSpec::updates] == 0) continue;
    count += row[metric.first + MetricSpec::updates];
    value += values.emplace_back(row[metric.first + MetricSpec::value]);
  }
  Json json{{"name", metric.name},
            {"kind", metric.kindName()},
            {"help", metric.help},
            {"value", value},
            {"count", static_cast<std::uint64_t>(count)}};
  if (isGauge) {
    json["min"] = values.empty() ? Json{} : Json(std::ranges::min(values));
    json["max"] = values.empty() ? Json{} : Json(std::ranges::max(values));
  }
  return json;
}

Json describeMetrics(const Overview& job) {
  const std::vector<double> outside = job.snapshot.deployment->readSharedRow();
  std::vector<std::span<const double>> rows{outside};
  for (const std::vector<TaskView>& tasks : job.snapshot.tasks) {
    for (const TaskView& task : tasks) rows.emplace_back(task.counts.cells);
  }
  Json metrics = Json::array();
  const MetricRegistry& registry = *job.snapshot.topology().metricRegistry;
  for (const MetricSpec& each : registry.all())
    metrics.push_back(describeMetric(each, rows, job.earlier.cellsOf(registry)));
  return metrics;
}

std::string summaryOf(const JobHistory::View& jobHistory, const Diagnosis& diagnosis) {
  using enum JobPhase;
  if (jobHistory.phase == Running ||
      (hasTasks(jobHistory.phase) && diagnosis.health != Health::Healthy))
    return diagnosis.summary;
  if (hasTasks(jobHistory.phase)) return "It is finishing the records already read.";
  if (jobHistory.phase == Suspended) return "The same command resumes it.";
  return jobHistory.phase == Finished || !jobHistory.lastError ? "It has ended."
                                                               : jobHistory.lastError->message;
}

}  // namespace

Json healthOf(const Overview& job) {
  const Diagnosis diagnosis = diagnose(job.snapshot, job.jobHistory.unresponsive);
  const JobPhase phase = job.jobHistory.phase;
  Json bottleneck;
  if (diagnosis.bottleneck && hasTasks(phase)) {
    bottleneck = {{"operator", job.snapshot.deployment->labels[diagnosis.bottleneck->component]},
                  {"task", diagnosis.bottleneck->task}};
  }
  return {{"state", nameOf(phase)},
          {"health", phase == JobPhase::Running ? nameOf(diagnosis.health) : nameOf(phase)},
          {"summary", summaryOf(job.jobHistory, diagnosis)},
          {"bottleneck", bottleneck}};
}

Json statusOf(const Overview& job) {
  const Snapshot& snapshot = job.snapshot;
  const JobSpec& spec = snapshot.deployment->job;
  const Snapshot::EndToEnd ends = snapshot.endToEnd();
  const std::optional<JobHistory::ErrorEntry>& error = job.jobHistory.lastError;
  Json status{{"id", job.id.empty() ? Json{} : Json(job.id)},
              {"name", spec.settings.name},
              {"pid", getpid()}};
  status.update(healthOf(job));
  status.update(
      {{"time", toJson(snapshot.time)},
       {"uptimeSeconds", rounded(secondsIn(job.report.elapsed))},
       {"engine", spec.settings.engine.name},
       {"parallelism", spec.settings.parallelism},
       {"workers", spec.settings.workers.count},
       {"restarts", job.report.restarts},
       {"rescales", job.report.rescales},
       {"dashboard", job.dashboardUrl.empty() ? Json{} : Json(job.dashboardUrl)},
       {"recordsRead", ends.records.out},
       {"recordsWritten", ends.records.in},
       {"readPerSecond", rounded(ends.rates.out)},
       {"writtenPerSecond", rounded(ends.rates.in)},
       {"losses", describeLosses(snapshot)},
       {"watermark", describeWatermark(snapshot)},
       {"checkpoints", describeCheckpoints(job)},
       {"lastError",
        error ? Json{{"time", toJson(error->time)}, {"message", error->message}} : Json{}},
       {"properties", Json::object()},
       {"metrics", describeMetrics(job)}});
  status.update(describeDropped(ends.records));
  for (const auto& each : spec.properties->values()) status["properties"][each.key] = each.value;
  for (std::size_t index = 0; index < snapshot.tasks.size(); ++index) {
    status["operators"].push_back(describeOperator(snapshot, index));
  }
  return status;
}

Json configurationOf(const JobSpec& job, bool rescaled) {
  std::map<std::string, std::pair<std::string, std::string>> inForce;
  for (const auto& [key, value, origin] : ConfigAccess::list(job.config))
    inForce[key] = {value, origin};
  for (const auto& [key, owner, value, changed] : job.properties->values()) {
    if (!changed) continue;
    std::erase_if(inForce,
                  [under = key + '.'](const auto& each) { return each.first.starts_with(under); });
    inForce[key] = {value, "set while running"};
  }
  if (rescaled)
    inForce["osprey.parallelism"] = {std::to_string(job.settings.parallelism), "rescaled"};
  Json values = Json::array();
  for (const auto& [key, shown] : inForce)
    values.push_back({{"key", key}, {"value", shown.first}, {"origin", shown.second}});
  return values;
}

Json toJson(const std::deque<Monitor::Point>& history) {
  Json points = Json::array();
  for (const Monitor::Point& point : history) {
    points.push_back({{"time", toJson(point.time)},
                      {"readPerSecond", rounded(point.readPerSecond)},
                      {"writtenPerSecond", rounded(point.writtenPerSecond)},
                      {"watermarkLagSeconds", secondsOrNull(point.watermarkLag)}});
  }
  return points;
}

Json toJson(std::span<const Taps::Sample> samples) {
  Json records = Json::array();
  for (const Taps::Sample& sample : samples)
    records.push_back(
        {{"seen", toJson(sample.seen)}, {"task", sample.task}, {"record", sample.text}});
  return records;
}

}  // namespace osprey::detail
