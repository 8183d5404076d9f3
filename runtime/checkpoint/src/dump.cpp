#include "checkpoint/dump.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <ranges>

#include "checkpoint/folder.hpp"

namespace osprey::detail {
namespace {

using Names = std::vector<std::string_view>;

/// What the values of a table's entry are called. docs/checkpoint_format.md lists them.
Names columnsOf(std::string_view table, const SavedForm& value) {
  if (table == "expiry") return {"expires"};
  if (table == "keys") return {"state", "newestTime", "timers", "processingTimers"};
  if (table == "windows") {
    return {"window",  "state", "recordsSincePane", "newestTime", "awaitsEnd",
            "trigger", "timer", "processingTimer"};
  }
  if (table == "retractions") return {"window", "paneWindow", "value", "timing"};
  if (table == "sessions" || table == "previousSessions") return {"window", "state"};
  if (table == "slices") return {"start", "state"};
  if (table == "lanes" && value.parts.size() == 2) return {"lastWindow", "state"};
  if (table == "lanes") return {"firstOpenWindow", "lastWindow", "state"};
  if (table == "runs") return {"count", "lastTime", "state"};
  if (table == "left" || table == "right") return {"time", "record"};
  if (table.starts_with("held")) return {"record"};
  return {"state"};
}

class Dump {
 public:
  Dump(const OperatorState& saved, const DumpOptions& options)
      : saved_{&saved}, options_{&options}, printers_{options.printersFor(saved)} {}

  void printTask(std::size_t index) {
    const TaskState& task = saved_->tasks[index];
    std::map<TableId, Table> inRows;
    for (const SavedTable& each : task.tables) {
      const Table table{each.name, SavedForm::parse(each.keyType),
                        SavedForm::parse(each.valueType)};
      if (each.pieces.empty()) inRows.emplace(tableIdOf(each.name), table);
      TableReader entries{&each};
      while (Reader* entry = entries.next()) {
        const std::size_t before = entry->remaining();
        printEntry(table, index, *entry, *entry);
        if (entry->remaining() == before) throw Error{"an entry is longer than its type"};
      }
    }
    mergeRuns(task.runs, [&](const StateRow& row) {
      forEachEntry(row, [&](TableId table, std::string_view bytes) {
        Reader key{row.key()};
        Reader values{bytes};
        printEntry(inRows.at(table), index, key, values);
      });
    });
    options_->write(std::exchange(lines_, {}));
  }

 private:
  struct Table {
    std::string name;
    SavedForm key;
    SavedForm value;
    Names columns = columnsOf(name, value);
  };

  void startField(std::string_view name) { lines_ += fmt::format(",\"{}\":", name); }

  void printEntry(const Table& table, std::size_t task, Reader& key, Reader& values) {
    lines_ += R"({"table":)";
    appendJsonText(lines_, table.name);
    if (table.name.starts_with("held")) {
      printHeldTime(values);
    } else if (table.key.word.empty()) {
      lines_ += fmt::format(",\"task\":{}", task);
    } else {
      printKey(table.key, key);
    }
    ValuePrinter printer{printers_, values, lines_};
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      startField(table.columns[column]);
      printer.print(table.columns.size() == 1 ? table.value : table.value.parts.at(column));
    }
    lines_ += "}\n";
    if (constexpr std::size_t enough = 1U << 16U; lines_.size() >= enough)
      options_->write(std::exchange(lines_, {}));
  }

  void printHeldTime(Reader& entry) {
    static const SavedForm time = SavedForm::parse("time1/1000000000(i64)");
    const std::uint64_t count = entry.readSize();
    static_cast<void>(entry.readSize());  // the order of arrival
    Reader bytes{{reinterpret_cast<const char*>(&count), sizeof count}};
    startField("time");
    ValuePrinter{printers_, bytes, lines_}.print(time);
  }

  void printKey(const SavedForm& form, Reader& key) {
    startField("key");
    if (form.word != "string") return ValuePrinter{printers_, key, lines_}.print(form);
    const std::string_view text = key.readBytes(key.readSize());
    if (!options_->printKey(*saved_, text, lines_)) appendJsonText(lines_, text);
  }

  const OperatorState* saved_;
  const DumpOptions* options_;
  TypePrinters printers_;
  std::string lines_;
};

std::string fileAt(const std::string& path) {
  if (std::error_code unknown; !std::filesystem::is_directory(path, unknown)) return path;
  const CheckpointFolder folder{path};
  folder.refuseFlink();
  const std::vector<std::uint64_t> numbers = folder.numbersOf(CheckpointFolder::checkpointFile);
  if (numbers.empty()) throw Error{fmt::format("'{}' has no checkpoints", path)};
  return folder.pathOf(CheckpointFolder::checkpointFile, numbers.front());
}

}  // namespace

void dumpState(const std::string& path, const std::string& name, const DumpOptions& options) {
  const Checkpoint checkpoint = readCheckpoint(fileAt(path));
  const auto saved = std::ranges::find(checkpoint.operators, name, &OperatorState::name);
  if (saved == checkpoint.operators.end()) {
    throw UsageError{fmt::format(
        "'{}' has no operator '{}'. It has: {}", checkpoint.path, name,
        fmt::join(std::views::transform(checkpoint.operators, &OperatorState::name), ", "))};
  }
  verifyRuns(checkpoint);
  Dump dump{*saved, options};
  for (std::size_t task = 0; task < saved->tasks.size(); ++task) dump.printTask(task);
}

}  // namespace osprey::detail
