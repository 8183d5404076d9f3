#include "checkpoint/inspection.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "checkpoint/checkpoint.hpp"
#include "checkpoint/folder.hpp"
#include "checkpoint/json.hpp"

namespace osprey::detail {
namespace {

Json inspectOperator(const OperatorState& saved) {
  std::map<std::string, std::pair<const SavedTable*, std::size_t>> byName;
  std::optional<Timestamp> watermark;
  for (const TaskState& task : saved.tasks) {
    if (!task.finished) watermark = std::min(watermark.value_or(task.watermark), task.watermark);
    for (const SavedTable& table : task.tables) {
      std::size_t& size = byName.try_emplace(table.name, &table, 0).first->second.second;
      for (const std::string& piece : table.pieces) size += piece.size();
    }
    std::array<std::size_t, rowTables.size()> rowBytes{};
    mergeRuns(task.runs, [&](const StateRow& row) { rowBytes.at(row.table()) += row.size(); });
    for (auto& [name, entry] : byName) {
      if (tableIdOf(name) < rowBytes.size()) entry.second += rowBytes[tableIdOf(name)];
    }
  }
  std::size_t bytes = 0;
  for (const auto& [name, entry] : byName) bytes += entry.second;
  Json tables = Json::array();
  for (const auto& [name, entry] : byName) {
    tables.push_back({{"name", name},
                      {"keyType", entry.first->keyType},
                      {"valueType", entry.first->valueType},
                      {"bytes", entry.second}});
  }
  return {{"name", saved.name},
          {"kind", saved.kind},
          {"settings", saved.settings},
          {"parallelism", saved.tasks.size()},
          {"finishedTasks", std::ranges::count(saved.tasks, true, &TaskState::finished)},
          {"watermark", toJson(watermark.value_or(Timestamp::min()))},
          {"bytes", bytes},
          {"tables", tables}};
}

Json inspectFile(const std::string& path) {
  const Checkpoint checkpoint = readCheckpoint(path);
  verifyRuns(checkpoint);
  std::error_code pruned;
  Json operators = Json::array();
  for (const OperatorState& saved : checkpoint.operators)
    operators.push_back(inspectOperator(saved));
  std::set<std::string> files = filesOf(checkpoint);
  files.insert(std::filesystem::absolute(path));
  std::uintmax_t bytes = 0;
  for (const std::string& file : files) {
    const std::uintmax_t size = std::filesystem::file_size(file, pruned);
    if (!pruned) bytes += size;
  }
  return {{"path", path},
          {"error", nullptr},
          {"number", checkpoint.number},
          {"time", toJson(checkpoint.taken)},
          {"last", checkpoint.moment == Checkpoint::Moment::Last},
          {"bytes", bytes},
          {"operators", operators}};
}

Json inspectFolder(const CheckpointFolder& folder) {
  const auto newest = [&](std::string_view kind) {
    const std::vector<std::uint64_t> numbers = folder.numbersOf(kind);
    return numbers.empty() ? 0 : numbers.front();
  };
  folder.refuseFlink();
  const std::uint64_t finished = newest(CheckpointFolder::finishedMarker);
  const std::uint64_t marked = std::max(finished, newest(CheckpointFolder::latestMarker));
  Json files = Json::array();
  for (const std::string_view kind :
       {CheckpointFolder::checkpointFile, CheckpointFolder::savepointFile}) {
    std::vector<std::uint64_t> numbers = folder.numbersOf(kind);
    const bool lost = kind == CheckpointFolder::checkpointFile &&
                      marked > (numbers.empty() ? 0 : numbers.front());
    if (lost) numbers.insert(numbers.begin(), marked);
    for (const std::uint64_t number : numbers) {
      const std::string path = folder.pathOf(kind, number);
      try {
        files.push_back(inspectFile(path));
      } catch (const Error& error) {
        // A running job prunes as this reads.
        if (std::filesystem::exists(path) || (lost && number == marked))
          files.push_back({{"path", path}, {"error", error.what()}, {"number", number}});
      }
    }
  }
  if (files.empty()) throw Error{fmt::format("'{}' has no checkpoints", folder.folder())};
  return {{"finished", finished > 0 && finished >= newest(CheckpointFolder::checkpointFile)},
          {"files", files}};
}

}  // namespace

std::string inspectCheckpoints(const std::string& path) {
  if (std::error_code unknown; std::filesystem::is_directory(path, unknown))
    return textOf(inspectFolder(CheckpointFolder{path}));
  return textOf({{"finished", false}, {"files", Json::array({inspectFile(path)})}});
}

}  // namespace osprey::detail
