#include "snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkpoint/pack.hpp"

namespace osprey::detail::flink {
namespace {

/// Version 1 lacks a task's count of bad records. Versions 1 and 2 have keyed state in pieces.
constexpr std::uint64_t snapshotVersion = 3;
constexpr std::string_view placeholder = "?";

std::uint64_t checkpointVersionIn(std::uint64_t version) {
  return version < 3 ? 1 : checkpointVersion;
}

Frame unkeyedFrame(std::size_t place, const auto& state, const auto&... before) {
  Frame frame{Frame::Kind::State, static_cast<Address>(place), unkeyed};
  Writer writer{frame.payload};
  pack(writer, snapshotVersion, before...);
  appendTo(frame.payload, state);
  return frame;
}

std::uint64_t readVersion(Reader& reader) {
  const std::uint64_t version = reader.readSize();
  if (version >= 1 && version <= snapshotVersion) return version;
  throw Error{fmt::format("the state is of format version {}, and this release reads up to {}",
                          version, snapshotVersion)};
}

}  // namespace

Frame stateFrame(const CoordinatorState& state) {
  return unkeyedFrame(0, state.checkpoint, state.run, state.checkpoints);
}

CoordinatorState decodeCoordinatorState(std::string_view bytes) {
  CoordinatorState state;
  Reader reader{bytes};
  const std::uint64_t version = readVersion(reader);
  unpack(reader, state.run, state.checkpoints);
  readFrom(reader, state.checkpoint, checkpointVersionIn(version));
  return state;
}

void sendStateFrames(const Topology& topology, const StatefulOperators& statefulOperators,
                     std::size_t place, TaskSnapshot saved,
                     const std::function<void(const Frame&)>& send) {
  constexpr std::size_t frameBytes = 1U << 20U;
  const bool global = firstTaskGetsAll(topology, saved.component);
  const auto sendPiece = [&](const std::string& table, std::size_t group,
                             const std::string& bytes) {
    // Key group 0 belongs to the first task at any parallelism.
    Frame frame{Frame::Kind::State, static_cast<Address>(place),
                static_cast<std::int64_t>(global ? 0 : group)};
    Writer writer{frame.payload};
    pack(writer, table, group, bytes);
    send(frame);
  };
  for (SavedTable& table : saved.state.tables) {
    for (std::size_t group = 0; !table.keyType.empty() && group < table.pieces.size(); ++group) {
      if (table.pieces[group].empty()) continue;
      sendPiece(table.name, group, std::exchange(table.pieces[group], std::string{placeholder}));
    }
  }

  SortedRun groupsWithRows{.path = std::string{placeholder},
                           .groupBytes = std::vector<std::uint64_t>(keyGroups)};
  std::string rows;
  std::size_t group = 0;
  const auto sendRows = [&] {
    if (rows.empty()) return;
    groupsWithRows.groupBytes[group] = 1;
    sendPiece({}, group, std::exchange(rows, {}));
  };
  mergeRuns(std::exchange(saved.state.runs, {}), [&](const StateRow& row) {
    if (row.group != group || rows.size() >= frameBytes) sendRows();
    group = row.group;
    appendRow(rows, row);
  });
  sendRows();
  if (groupsWithRows.size() > 0) saved.state.runs = {groupsWithRows};

  const auto entry = statefulOperators.find(saved.component);
  const Counts& counts = saved.counts;
  send(unkeyedFrame(place, saved.state,
                    entry == statefulOperators.end() ? std::string{} : entry->second.name,
                    saved.component, saved.task, counts.in, counts.out, counts.dropped,
                    counts.unread, counts.bad));
}

std::vector<TaskSnapshot> restoreUnkeyedState(std::span<const std::string> entries,
                                              Checkpoint& checkpoint,
                                              std::vector<std::string>& missing) {
  for (const OperatorState& each : checkpoint.operators) missing.push_back(each.name);
  std::vector<TaskSnapshot> all;
  for (const std::string& entry : entries) {
    std::string name;
    TaskState state;
    TaskSnapshot& saved = all.emplace_back();
    Counts& counts = saved.counts;
    Reader reader{entry};
    const std::uint64_t version = readVersion(reader);
    unpack(reader, name, saved.component, saved.task, counts.in, counts.out, counts.dropped,
           counts.unread);
    if (version >= 2) unpack(reader, counts.bad);
    readFrom(reader, state, checkpointVersionIn(version));
    const auto owner = std::ranges::find(checkpoint.operators, name, &OperatorState::name);
    if (owner == checkpoint.operators.end()) continue;
    owner->tasks.at(saved.task) = std::move(state);
    std::erase(missing, name);
  }
  return all;
}

void RestoredKeyGroups::add(std::string_view payload) {
  for (Reader reader{payload}; reader.remaining() > 0;) {
    std::string table;
    std::size_t group = 0;
    std::string bytes;
    unpack(reader, table, group, bytes);
    if (!table.empty()) {
      pieces_[{table, group}] = std::move(bytes);
      continue;
    }
    groupsWithRows_.insert(group);
    for (Reader rows{bytes}; rows.remaining() > 0;) rows_.put(readRow(rows, group));
  }
}

void RestoredKeyGroups::moveTo(TaskState& state) {
  for (const SortedRun& run : state.runs) {
    for (std::size_t group = run.firstGroup; const std::uint64_t bytes : run.groupBytes) {
      if (bytes > 0 && !groupsWithRows_.contains(group))
        throw Error{fmt::format("Flink has not restored key group {}", group)};
      ++group;
    }
  }
  // If there is no placeholder, the state has been discarded.
  if (!state.runs.empty()) state.runs = rows_.snapshot().await();
  for (SavedTable& table : state.tables) {
    for (std::size_t group = 0; !table.keyType.empty() && group < table.pieces.size(); ++group) {
      if (table.pieces[group].empty()) continue;
      auto piece = pieces_.extract({table.name, group});
      if (!piece) {
        throw Error{fmt::format("Flink has not restored key group {} of the table '{}'", group,
                                table.name)};
      }
      table.pieces[group] = std::move(piece.mapped());
    }
  }
}

}  // namespace osprey::detail::flink
