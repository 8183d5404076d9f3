#include "rescale.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace osprey::detail {
namespace {

class StateRedistributor {
 public:
  StateRedistributor(OperatorState saved, const OperatorState& now)
      : before_{std::move(saved.tasks)},
        after_(now.tasks.size()),
        sameFeed_{saved.feed == now.feed && before_.size() == after_.size()} {}

  /// If the feed has changed, every task gets the lowest watermark, which makes no record late.
  void shareProgress() {
    if (before_.empty()) return;
    Timestamp least = Timestamp::max();
    for (const TaskState& task : before_) {
      if (!task.finished) least = std::min(least, task.watermark);
    }
    for (std::size_t task = 0; task < after_.size(); ++task) {
      after_[task].finished = sameFeed_ ? before_[task].finished : allFinished();
      if (!after_[task].finished)
        after_[task].watermark = sameFeed_ ? before_[task].watermark : least;
    }
  }

  void shareTable(const TableSpec& spec, bool global) {
    for (std::size_t from = 0; from < before_.size(); ++from) {
      const auto table = std::ranges::find(before_[from].tables, spec.name, &SavedTable::name);
      if (table == before_[from].tables.end()) continue;
      switch (spec.scope) {
        case Scope::KeyGroup:
          if (table->pieces.empty()) return addToAllTasks(*table);
          for (std::size_t group = 0; group < table->pieces.size(); ++group) {
            movePiece(*table, group, global ? 0 : ownerOf(group, after_.size()));
          }
          break;
        case Scope::Task:
          if (before_.size() == after_.size()) {
            movePiece(*table, 0, from);
          } else if (!allFinished()) {
            throw Error{fmt::format(
                "its state is that of {} task{}, and it now has {}. Keep its parallelism, or give "
                "it shareOut or a state that is Splits",
                before_.size(), before_.size() == 1 ? "" : "s", after_.size())};
          }
          break;
        case Scope::AnyTask:
          movePiece(*table, 0, from % after_.size());
          break;
        case Scope::TaskOrAll:
          before_.size() == after_.size() ? movePiece(*table, 0, from) : copyToAllTasks(*table);
          break;
        case Scope::Feed:
          if (sameFeed_) movePiece(*table, 0, from);
          break;
        case Scope::Job:
          return addToAllTasks(*table);
      }
    }
  }

  /// Gives each task the parts of the runs that have its key groups. No file is read.
  void shareRuns(bool global) {
    const std::size_t owners = global ? 1 : after_.size();
    for (const TaskState& saved : before_) {
      for (const SortedRun& run : saved.runs) {
        for (std::size_t task = 0; task < owners; ++task) {
          SortedRun own = run.ofGroups(firstGroupOf(task, owners), firstGroupOf(task + 1, owners));
          if (own.size() > 0) after_[task].runs.push_back(std::move(own));
        }
      }
    }
  }

  void callShareOut(const TableSpec& table, const Component& component, const TaskContext& job) {
    std::vector<SavedTable> saved;
    for (const TaskState& task : before_) {
      if (const SavedTable* own = task.find(table.name)) saved.push_back(*own);
    }
    // A finished task saves nothing. If `shareOut` got only the others' states, they would shift to
    // the wrong tasks.
    const bool someEnded =
        sameFeed_ && !allFinished() && std::ranges::any_of(before_, &TaskState::finished);
    if (someEnded && saved.size() < before_.size()) return shareTable(table, false);

    std::vector<std::string> pieces = component.recovery.state.shareOut(saved, job);
    if (pieces.size() > after_.size()) {
      throw Error{
          fmt::format("shareOut gave {} states for {} tasks", pieces.size(), after_.size())};
    }
    for (std::size_t task = 0; task < pieces.size(); ++task) {
      // A sink's task whose state has changed must finish again.
      if (someEnded && component.isSink() && pieces[task] != saved[task].pieces.at(0))
        after_[task].finished = false;
      after_[task].add(table).front() = std::move(pieces[task]);
    }
  }

  std::vector<TaskState> result() && { return std::move(after_); }

 private:
  [[nodiscard]] bool allFinished() const {
    return std::ranges::all_of(before_, &TaskState::finished);
  }

  void addToAllTasks(const SavedTable& table) {
    for (TaskState& task : after_) task.tables.push_back(table);
  }

  void copyToAllTasks(const SavedTable& table) {
    for (std::size_t task = 0; task < after_.size(); ++task) {
      SavedTable copy = table;
      movePiece(copy, 0, task);
    }
  }

  void movePiece(SavedTable& from, std::size_t piece, std::size_t task) {
    std::vector<SavedTable>& tables = after_[task].tables;
    if (tables.empty() || tables.back().name != from.name) {
      tables.push_back(
          {from.name, from.keyType, from.valueType, std::vector<std::string>(from.pieces.size())});
    }
    tables.back().pieces.at(piece) += std::exchange(from.pieces.at(piece), {});
  }

  std::vector<TaskState> before_;
  std::vector<TaskState> after_;
  bool sameFeed_;
};

}  // namespace

void checkFit(const OperatorState& saved, const OperatorState& now) {
  if (saved.kind != now.kind) {
    throw Error{fmt::format("it was a {}, and is now a {}", saved.kind, now.kind)};
  }
  if (saved.settings != now.settings) {
    const auto shown = [](const std::string& text) { return text.empty() ? "none" : text; };
    throw Error{fmt::format("its state depends on a setting that was {}, and is now {}",
                            shown(saved.settings), shown(now.settings))};
  }
}

std::vector<TaskState> rescale(OperatorState saved, const OperatorState& now,
                               const Component& component, bool global, const TaskContext& job) {
  const StateSpec& spec = component.recovery.state;
  StateRedistributor redistributor{std::move(saved), now};
  redistributor.shareProgress();
  redistributor.shareRuns(global);
  for (const TableSpec& table : spec.tables) {
    if (table.scope == Scope::Task && spec.shareOut) {
      redistributor.callShareOut(table, component, job);
    } else {
      redistributor.shareTable(table, global);
    }
  }
  return std::move(redistributor).result();
}

}  // namespace osprey::detail
