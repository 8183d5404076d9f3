// A job in Prometheus's text format, version 0.0.4.
#include "prometheus.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>

namespace osprey::detail {
namespace {

std::string escapeHelp(const std::string& text) {
  return boost::replace_all_copy(boost::replace_all_copy(validUtf8(text), "\\", "\\\\"), "\n",
                                 "\\n");
}

std::string formatLabel(std::string_view name, const std::string& value) {
  return fmt::format("{}=\"{}\"", name, boost::replace_all_copy(escapeHelp(value), "\"", "\\\""));
}

std::string formatValue(double value) {
  if (std::isnan(value)) return "NaN";
  return std::isinf(value) ? (value > 0 ? "+Inf" : "-Inf") : fmt::to_string(value);
}

/// Builds the text. It writes a metric family's heading only before the first sample, so an empty
/// family is left out.
class Exposition {
 public:
  explicit Exposition(const Snapshot& snapshot) : snapshot_{&snapshot} {
    for (const std::string& label : snapshot.deployment->labels)
      operators_.push_back(formatLabel("operator", label));
  }

  void family(std::string name, std::string_view type, const std::string& help) {
    heading_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, escapeHelp(help), type);
    name_ = std::move(name);
  }

  void sample(const std::string& labels, double value, std::string_view suffix = {}) {
    fmt::format_to(std::back_inserter(text_), "{}{}{}{} {}\n", std::exchange(heading_, {}), name_,
                   suffix, labels.empty() ? "" : '{' + labels + '}', formatValue(value));
  }

  /// Starts a family of the engine's own metrics.
  void engineFamily(std::string_view name, const std::string& help) {
    family(fmt::format("osprey_{}", name), name.ends_with("_total") ? "counter" : "gauge", help);
  }

  void jobMetric(std::string_view name, const std::string& help, auto value) {
    engineFamily(name, help);
    sample({}, static_cast<double>(value));
  }

  using Visit = std::function<void(TaskId, const std::string& labels)>;
  void forEachTask(const Visit& visit) const {
    for (std::size_t component = 0; component < operators_.size(); ++component) {
      for (std::size_t task = 0; task < snapshot_->tasks[component].size(); ++task)
        visit({component, task}, labelsOf({component, task}));
    }
  }

  /// Writes a family with a sample for each task. If `has` is given, only for the components that
  /// it accepts.
  template <class Select>
  void taskMetric(std::string_view name, const std::string& help, Select select,
                  bool (*has)(const Component&) = nullptr) {
    engineFamily(name, help);
    forEachTask([&](TaskId id, const std::string& labels) {
      if (has != nullptr && !has(snapshot_->topology().components[id.component])) return;
      const auto value = std::invoke(select, snapshot_->at(id).counts);
      if constexpr (std::same_as<decltype(value), const Duration>) {
        sample(labels, secondsIn(value));
      } else {
        sample(labels, static_cast<double>(value));
      }
    });
  }

  /// Writes a family of record counts since the job began. It includes the tasks that a rescale has
  /// removed.
  template <class Select>
  void recordMetric(std::string_view name, const std::string& help, Select select,
                    bool (*has)(const Component&)) {
    engineFamily(name, help);
    for (std::size_t component = 0; component < operators_.size(); ++component) {
      if (!has(snapshot_->topology().components[component])) continue;
      for (std::size_t task = 0; const RecordCounts& records : snapshot_->peaks[component])
        sample(labelsOf({component, task++}), static_cast<double>(std::invoke(select, records)));
    }
  }

  [[nodiscard]] std::string text() && { return std::move(text_); }

 private:
  [[nodiscard]] std::string labelsOf(TaskId id) const {
    return fmt::format("{},task=\"{}\"", operators_[id.component], id.task);
  }

  const Snapshot* snapshot_;
  std::vector<std::string> operators_;
  std::string name_;
  std::string heading_;
  std::string text_;
};

void exposeJob(Exposition& out, const Overview& job) {
  const Settings& settings = job.snapshot.deployment->job.settings;
  out.engineFamily("job_info", "The job's name and state.");
  out.sample(fmt::format("{},state=\"{}\"", formatLabel("name", settings.name),
                         nameOf(job.jobHistory.phase)),
             1);
  out.jobMetric("uptime_seconds", "Time since the job started.", secondsIn(job.report.elapsed));
  out.jobMetric("parallelism", "The job's parallelism.", settings.parallelism);
  out.jobMetric("restarts_total", "Returns to a checkpoint after a lost process.",
                job.report.restarts);
  out.jobMetric("rescales_total", "Changes of the parallelism.", job.report.rescales);
  out.jobMetric("checkpoints_total", "Completed checkpoints.", job.report.checkpoints);
  if (!job.jobHistory.checkpoints.empty()) {
    const JobHistory::CheckpointTaken& last = job.jobHistory.checkpoints.back();
    out.jobMetric("checkpoint_duration_seconds", "How long the latest checkpoint took.",
                  secondsIn(last.duration));
    out.jobMetric("checkpoint_size_bytes", "The state in the latest checkpoint.", last.bytes);
    out.jobMetric("checkpoint_timestamp_seconds", "When the latest checkpoint was taken.",
                  secondsIn(last.time.time_since_epoch()));
  }
  const std::optional<TaskId> bottleneck =
      diagnose(job.snapshot, job.jobHistory.unresponsive).bottleneck;
  out.engineFamily("bottleneck", "1 for the operator that holds the job up.");
  for (std::size_t index = 0; const std::string& label : job.snapshot.deployment->labels) {
    out.sample(formatLabel("operator", label),
               bottleneck && bottleneck->component == index ? 1 : 0);
    ++index;
  }
}

void exposeTasks(Exposition& out) {
  const auto isBolt = [](const Component& component) { return !component.isSpout(); };
  out.recordMetric("records_in_total", "Records taken in.", &RecordCounts::in, isBolt);
  out.recordMetric("records_out_total", "Records given out.", &RecordCounts::out,
                   [](const Component& component) { return !component.isSink(); });
  out.recordMetric(
      "records_dropped_total", "Records that came too late, or too far ahead.",
      [](const RecordCounts& records) { return records.late + records.farAhead; },
      [](const Component& component) {
        return !component.isSpout() && !component.dropReason.empty();
      });
  out.recordMetric(
      "records_bad_total", "Input that could not be made a record of.", &RecordCounts::bad,
      [](const Component& component) { return component.inputs.badRecords.has_value(); });
  out.taskMetric("records_queued", "Records that wait for the task.", &Counts::queued, isBolt);
  out.taskMetric("busy_seconds_total", "Time in the operator itself.", &Counts::busy);
  out.taskMetric("idle_seconds_total", "Time that its thread has waited for input.", &Counts::idle);
  out.taskMetric("blocked_seconds_total", "Time that its thread has waited to send.",
                 &Counts::blocked);
  out.taskMetric("state_bytes", "Its state in the latest checkpoint.", &Counts::stateBytes,
                 [](const Component& component) { return component.stateful(); });
  const auto hasKeys = [](const Component& component) {
    return component.recovery.state.hasRows();
  };
  out.taskMetric("state_keys", "The keys in its keyed state.", &Counts::stateKeys, hasKeys);
  out.taskMetric("state_memory_bytes", "About what its keyed state takes in memory.",
                 &Counts::stateMemoryBytes, hasKeys);
  out.taskMetric("state_disk_bytes", "Its keyed state that is on disk and not in memory.",
                 &Counts::stateDiskBytes, hasKeys);
}

void exposeWatermarks(Exposition& out, const Snapshot& snapshot) {
  out.engineFamily("watermark_timestamp_seconds", "The task's watermark.");
  out.forEachTask([&](TaskId id, const std::string& labels) {
    const Timestamp watermark = snapshot.at(id).counts.watermark;
    if (snapshot.lagOf(watermark)) out.sample(labels, secondsIn(watermark.time_since_epoch()));
  });
  out.engineFamily("watermark_lag_seconds", "How far that is behind the clock.");
  out.forEachTask([&](TaskId id, const std::string& labels) {
    if (const auto lag = snapshot.lagOf(snapshot.at(id).counts.watermark))
      out.sample(labels, secondsIn(*lag));
  });
  out.engineFamily("watermark_holder", "1 for the task that the job's least watermark comes from.");
  const std::optional<TaskId> behind = snapshot.furthestBehind();
  const TaskId holder = snapshot.firstHolderOf(behind.value_or(TaskId{}));
  out.forEachTask([&](TaskId id, const std::string& labels) {
    if (!snapshot.topology().components[id.component].assignsTime) return;
    out.sample(labels,
               behind && id.component == holder.component && id.task == holder.task ? 1 : 0);
  });
}

void exposeRow(Exposition& out, const MetricSpec& metric, const std::string& labels,
               std::span<const double> cells) {
  if (metric.kind != MetricSpec::Kind::Histogram)
    return out.sample(labels, cells[MetricSpec::value]);
  const std::vector<double>& bounds = metric.bounds;
  double count = 0;
  for (std::size_t bucket = 0; bucket <= bounds.size(); ++bucket) {
    count += cells[MetricSpec::buckets + bucket];
    const std::string bound = bucket < bounds.size() ? formatValue(bounds[bucket]) : "+Inf";
    out.sample(labels + (labels.empty() ? "" : ",") + formatLabel("le", bound), count, "_bucket");
  }
  out.sample(labels, cells[MetricSpec::value], "_sum");
  out.sample(labels, count, "_count");
}

void exposeUserMetrics(Exposition& out, const Snapshot& snapshot) {
  const std::vector<double> outside = snapshot.deployment->readSharedRow();
  for (const MetricSpec& each : snapshot.topology().metricRegistry->all()) {
    out.family(each.family(), each.kindName(), each.help.empty() ? each.name : each.help);
    bool shown = false;
    const auto show = [&](const std::string& labels, std::span<const double> row, bool anyway) {
      if (row[each.first + MetricSpec::updates] == 0 && !anyway) return;
      exposeRow(out, each, labels, row.subspan(each.first));
      shown = true;
    };
    out.forEachTask([&](TaskId id, const std::string& labels) {
      show(labels, snapshot.at(id).counts.cells, false);
    });
    show({}, outside, !shown && each.kind != MetricSpec::Kind::Gauge);
  }
}

}  // namespace

std::string expositionOf(const Overview& job) {
  Exposition out{job.snapshot};
  exposeJob(out, job);
  exposeTasks(out);
  exposeWatermarks(out, job.snapshot);
  exposeUserMetrics(out, job.snapshot);
  return std::move(out).text();
}

}  // namespace osprey::detail
