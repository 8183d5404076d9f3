#include "control/plan_change.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "checkpoint/folder.hpp"
#include "checkpoint/restore.hpp"
#include "checkpoint/stateful_operators.hpp"

namespace osprey::detail {
namespace {

/// The keys that the job's process reads once, as it starts.
constexpr std::array fixedKeys{"osprey.checkpoint.dir",
                               "osprey.checkpoint.keep",
                               "osprey.checkpoint.savepoint",
                               "osprey.checkpoint.stop",
                               "osprey.control",
                               "osprey.discovery",
                               "osprey.engine",
                               "osprey.flink",
                               "osprey.name",
                               "osprey.progress",
                               "osprey.restart",
                               "osprey.scaling",
                               "osprey.streams",
                               "osprey.ui",
                               "osprey.workers"};

bool isWithinKey(const std::string& key, const std::string& section) {
  return key == section || key.starts_with(section + '.');
}

std::string contentOf(const Entry& entry) {
  std::string text = fmt::format("{:?}", entry.text);
  for (const Entries& item : entry.items) {
    std::map<std::string, std::string> members;
    for (const Entry& member : item) members[member.key] = contentOf(member);
    for (const auto& [key, value] : members) text += fmt::format(" {}={}", key, value);
  }
  return text;
}

/// The keys whose values from files and flags differ.
std::set<std::string> changedKeys(Config before, Config after) {
  std::map<std::string, std::array<std::string, 2>> values;
  for (std::size_t side = 0; Config * config : {&before, &after}) {
    for (const Entry& entry : ConfigAccess::entries(*config)) {
      const bool isGiven = entry.layer == Layer::File || entry.layer == Layer::Flag;
      if (isGiven && entry.kind != Entry::Kind::EmptyMap)
        values[entry.key].at(side) = contentOf(entry);
    }
    ++side;
  }
  std::set<std::string> keys;
  for (const auto& [key, both] : values) {
    if (both[0] != both[1]) keys.insert(key);
  }
  return keys;
}

void checkFixedKeys(const std::set<std::string>& changed) {
  for (const std::string& key : changed) {
    if (std::ranges::any_of(fixedKeys, std::bind_front(isWithinKey, key)))
      throw UsageError{key + " cannot change while the job runs: stop the job, and start it again"};
  }
}

/// The kind of each stateful operator, by its name.
using Kinds = std::map<std::string, std::string>;

Kinds kindsIn(const Topology& topology) {
  Kinds kinds;
  for (const auto& [index, state] : statefulOperatorsOf(topology)) kinds[state.name] = state.kind;
  return kinds;
}

/// An operator that the file no longer has loses its state. That must not happen to one that has
/// only been given another id.
void noteRemoved(const Kinds& before, const Kinds& after, CheckpointSettings& settings) {
  for (const auto& [name, kind] : before) {
    if (after.contains(name) || std::ranges::count(settings.discard, name) > 0) continue;
    for (const auto& [newName, newKind] : after) {
      if (newKind != kind || before.contains(newName)) continue;
      throw Error{
          fmt::format("{0} is gone, and {1} is a new operator of its kind. If it has only been "
                      "renamed, give it the id {0} again, since state is found by id. {2}",
                      name, newName, howToDiscard(name))};
    }
    settings.removed.push_back(name);
  }
}

/// A plugin's further operators have names that start with its id and a slash.
bool belongsTo(const std::string& id, const std::string& name) {
  return name == id || name.starts_with(id + '/');
}

std::string_view fateOfState(const std::string& id, const Kinds& before, const Kinds& after,
                             const std::set<std::string>& kept) {
  const auto isOwn = std::bind_front(belongsTo, id);
  const auto isDropped = [&](const std::string& name) {
    return isOwn(name) && !kept.contains(name);
  };
  if (std::ranges::any_of(before | std::views::keys, isDropped)) return "dropped";
  if (std::ranges::any_of(kept, isOwn)) return "kept";
  return std::ranges::any_of(after | std::views::keys, isOwn) ? "new" : "";
}

/// Lists the operators of both files, and then the other keys that have changed.
std::vector<OperatorChange> listChanges(const Config& before, const Config& after,
                                        std::set<std::string> keys) {
  const std::vector<std::string> oldIds = ConfigAccess::at(before, "operators").names();
  std::vector<OperatorChange> changes;
  for (const std::string& id : ConfigAccess::at(after, "operators").names())
    changes.push_back({id, std::ranges::count(oldIds, id) > 0 ? "unchanged" : "added"});
  for (const std::string& id : oldIds) {
    if (std::ranges::count(changes, id, &OperatorChange::id) == 0)
      changes.push_back({id, "removed"});
  }
  for (OperatorChange& each : changes) {
    const std::string section = "operators." + each.id + '.';
    std::erase_if(keys, [&](std::string_view key) {
      if (!key.starts_with(section)) return false;
      if (each.change == "added" || each.change == "removed") return true;
      constexpr std::string_view properties = "properties.";
      key.remove_prefix(section.size());
      if (key.starts_with(properties)) key.remove_prefix(properties.size());
      each.change = "changed";
      each.properties.emplace_back(key);
      return true;
    });
  }
  for (const std::string& key : keys) changes.push_back({key, "changed"});
  return changes;
}

}  // namespace

PlanChange preparePlanChange(const JobSpec& now, const std::string& file) {
  if (!now.loadPipeline) {
    throw UsageError{
        "the job is a program, and not a pipeline from osprey run. Start the program's new build "
        "with --take-over"};
  }
  const JobSpec loaded = now.loadPipeline(file);
  const std::set<std::string> keys = changedKeys(now.config, loaded.config);
  checkFixedKeys(keys);
  Settings settings = loaded.settings;
  if (!keys.contains("osprey.parallelism"))
    settings.parallelism = now.settings.parallelism;  // as rescaled
  const Kinds before = kindsIn(now.topology);
  const Kinds after = kindsIn(loaded.topology);
  noteRemoved(before, after, settings.checkpoint);

  PlanChange change{loaded.recompile(settings), listChanges(now.config, loaded.config, keys)};
  const std::set<std::string> kept = checkCanResume(change.next);
  for (OperatorChange& each : change.operators)
    each.state = fateOfState(each.id, before, after, kept);
  for (const std::string& warning : change.next.warnings) {
    if (std::ranges::count(now.warnings, warning) == 0) change.newWarnings.push_back(warning);
  }
  change.removesCalls = std::ranges::any_of(now.topology.components, [&](const Component& each) {
    return each.inputs.isAsync && !after.contains(each.name);
  });
  return change;
}

std::set<std::string> checkCanResume(const JobSpec& job) {
  const CheckpointFolder folder{job.settings.checkpoint.folder};
  const auto quietly = [](const std::string& /*warning*/) {};
  for (std::vector<std::uint64_t> tried;;) {
    const std::vector<std::uint64_t> numbers = folder.numbersOf(CheckpointFolder::checkpointFile);
    if (numbers.empty()) return {};
    try {
      return checkFits(
          {job.topology, job.settings.checkpoint, job.config, *job.disk, quietly},
          readCheckpoint(folder.pathOf(CheckpointFolder::checkpointFile, numbers.front())));
    } catch (const DamagedCheckpoint&) {
      if (std::exchange(tried, numbers) == numbers) throw;  // otherwise it has just been pruned
    }
  }
}

}  // namespace osprey::detail
