#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "part_files.hpp"
#include "sink_factories.hpp"

namespace osprey::detail {
namespace {

namespace fs = std::filesystem;

struct PartFile : PartName {
  fs::path path;
};

/// Returns the part files, sorted by number.
std::vector<PartFile> partsIn(const fs::path& folder) {
  std::vector<PartFile> parts;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, missing}) {
    if (const std::optional<PartName> name = parsePartName(entry.path().filename().native()))
      parts.push_back({*name, entry.path()});
  }
  std::ranges::sort(parts, {}, &PartFile::number);
  return parts;
}

class FolderSinkWriter final : public SinkWriter {
 public:
  FolderSinkWriter(const TaskContext& task, LineFormat format, std::string_view extension,
                   SinkState& state)
      : task_{&task}, format_{std::move(format)}, extension_{extension}, state_{&state} {
    for (const PartFile& part : partsIn(state.path)) {
      if (!part.committed && part.number >= state.nextPart && task.owns(part.task))
        fs::remove(part.path);
    }
  }

  void write(const void* record) override {
    if (!writer_) {
      const std::string path = fmt::format("{}/.part-{:08}-{}.{}", state_->path, state_->nextPart,
                                           task_->index(), extension_);
      writer_.emplace(OutputFile{path, false, diskOf(*task_)}, format_);
    }
    writer_->write(record, state_->spread);
  }

  /// A part file is hidden until it is complete. So a flush matters only if a resumed job would
  /// commit the file as it is.
  void flush() override {
    if (writer_ && !dataflowOf(*task_).replayable) writer_->flush();
  }
  void finish() override {}

  std::string prepare() override {
    ++state_->nextPart;
    if (!writer_) return {};
    writer_->finish(state_->spread);
    std::string path = writer_->output.path();
    writer_.reset();
    return path;
  }

  /// A part file that is missing has already been committed.
  void commit(const std::string& prepared) override {
    if (prepared.empty()) return;
    Disk& disk = diskOf(*task_);
    // The folder may have been moved with the job, or the job may now write to another folder.
    const std::string name = fs::path{prepared}.filename();
    for (const fs::path& folder : {fs::path{prepared}.parent_path(), fs::path{state_->path}}) {
      const std::string target = folder / name.substr(1);
      const std::error_code error = disk.rename(folder / name, target);
      if (error != std::errc::no_such_file_or_directory) checkWrite(target, error);
      if (fs::exists(target)) checkWrite(target, disk.syncParentFolder(target));
    }
  }

 private:
  const TaskContext* task_;
  LineFormat format_;
  std::string_view extension_;
  SinkState* state_;
  std::optional<RecordWriter> writer_;
};

class FolderSinkFactory final : public LineSinkFactory {
 public:
  using LineSinkFactory::LineSinkFactory;

  void configure(Configurer& configurer) override {
    LineSinkFactory::configure(configurer);
    configurer.truncatesOutput();
  }

  std::vector<SinkState> shareOut(std::vector<SinkState> saved, const TaskContext& job) override {
    SinkState state{.path = absolutePath()};
    checkWrite(options.path, diskOf(job).makeFolder(state.path));
    lockOutput(job, O_RDONLY | O_DIRECTORY);  // two jobs would give their parts the same names
    for (const SinkState& task : saved) {
      state.nextPart = std::max(state.nextPart, task.nextPart);
      if (state.spread.empty()) state.spread = task.spread;
    }
    if (!saved.empty() && !saved.front().path.empty() && saved.front().path != state.path) {
      warnOfMove(saved.front(), job);
    }
    if (!saved.empty() && !dataflowOf(job).replayable) commitLaterParts(state, diskOf(job));
    for (const PartFile& part : partsIn(state.path)) {
      if (!part.committed || part.number < state.nextPart) continue;
      if (!saved.empty()) {
        throw Error{fmt::format("'{}' was committed later, and its records would be written again",
                                part.path.string())};
      }
      if (!options.appends) {
        throw Error{fmt::format(
            "cannot write '{}': it has part files already. Remove them, or call append()",
            options.path)};
      }
      state.nextPart = part.number + 1;
    }
    return std::vector(job.parallelism(), state);
  }

  std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& state) override {
    const std::string_view extension = options.format == Format::Text  ? "txt"
                                       : options.format == Format::Csv ? "csv"
                                                                       : "jsonl";
    return std::make_unique<FolderSinkWriter>(task, format, extension, state);
  }

 private:
  /// The records that came after the checkpoint will not come again, so their parts are kept.
  static void commitLaterParts(SinkState& state, Disk& disk) {
    const std::uint64_t first = state.nextPart;
    for (const PartFile& part : partsIn(state.path)) {
      if (part.number < first) continue;
      state.nextPart = part.number + 1;
      if (part.committed || fs::is_empty(part.path)) {
        if (!part.committed) fs::remove(part.path);
        continue;
      }
      const std::string target = part.path.parent_path() / part.path.filename().native().substr(1);
      checkWrite(target, disk.rename(part.path, target));
      checkWrite(target, disk.syncParentFolder(target));
    }
  }
};

}  // namespace

std::shared_ptr<SinkFactory> folderSinkFactory(WriteOptions options, LineFormat format) {
  return std::make_shared<FolderSinkFactory>(std::move(options), std::move(format));
}

}  // namespace osprey::detail
