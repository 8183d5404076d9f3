#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <filesystem>
#include <osprey/detail/core/log.hpp>

#include "files/fingerprint.hpp"
#include "files/listing.hpp"
#include "sink_factories.hpp"

namespace osprey::detail {
namespace {

constexpr std::uint64_t outputSamplePages = 2;

/// Such as `out.csv.20240314-093000`, or `out.csv.20240314-093000.gz` for `out.csv.gz`.
std::string unusedNameBeside(std::string path) {
  const std::string suffix = isCompressed(path) ? path.substr(path.rfind('.')) : "";
  path.resize(path.size() - suffix.size());
  path += fmt::format(".{:%Y%m%d-%H%M%S}", fmt::gmtime(std::time(nullptr)));
  std::string name = path + suffix;
  for (int number = 2; std::filesystem::exists(name); ++number)
    name = fmt::format("{}-{}{}", path, number, suffix);
  return name;
}

/// Renames the output, and leaves an empty file with the same permissions in its place. Returns the
/// new name.
std::string moveAside(const std::string& output, Disk& disk) {
  namespace fs = std::filesystem;
  const std::string path = fs::is_symlink(output) ? fs::canonical(output).string() : output;
  const fs::perms permissions = fs::status(path).permissions();
  std::string aside = unusedNameBeside(path);
  if (const std::error_code error = disk.rename(path, aside)) {
    throw Error{fmt::format("cannot move the old output '{}' aside: {}. Empty it, or call append()",
                            output, error.message())};
  }
  const Descriptor fresh{
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, static_cast<mode_t>(permissions))};
  return aside;
}

class FileSinkWriter final : public SinkWriter {
 public:
  FileSinkWriter(OutputFile output, LineFormat format, SinkState& state)
      : format_{std::move(format)}, writer_{std::move(output), format_}, state_{&state} {}

  void write(const void* record) override { writer_.write(record, state_->spread); }
  void writeFormatted(const Record& line) override { writer_.writeFormatted(line, state_->spread); }
  void flush() override { writer_.flush(); }
  void finish() override { writer_.finish(state_->spread); }

  std::string prepare() override {
    const std::uint64_t length = writer_.output.sync();
    if (std::exchange(state_->length, length) != length) {
      state_->fingerprint = fingerprintOf(state_->path, length, outputSamplePages).value_or(0);
    }
    return {};
  }

 private:
  LineFormat format_;
  RecordWriter writer_;
  SinkState* state_;
};

class FileSinkFactory final : public LineSinkFactory {
 public:
  using LineSinkFactory::LineSinkFactory;

  void configure(Configurer& configurer) override {
    LineSinkFactory::configure(configurer.single("it writes one file"));
    configurer.truncatesOutput();
  }

  [[nodiscard]] Formatter formatter() const override { return formatterFor(format); }

  /// The file may have been moved with the job.
  std::vector<SinkState> shareOut(std::vector<SinkState> saved, const TaskContext& job) override {
    if (saved.empty() || saved.front().path.empty()) return {};
    SinkState& state = saved.front();
    const bool same = state.path == absoluteOutputPath(options.path);
    if (state.length == 0
            ? same
            : fingerprintOf(options.path, state.length, outputSamplePages) == state.fingerprint) {
      std::error_code gone;
      const bool isOwn = !wasSuspended(job) && (same || !std::filesystem::exists(state.path, gone));
      if (!isOwn && state.length == 0 && !options.appends) return {};  // it starts afresh
      if (!isOwn || !dataflowOf(job).replayable) keepTail(state, isOwn);
      return saved;
    }
    if (same) {
      throw Error{
          fmt::format("its output '{}' no longer starts with the {} bytes that it had written",
                      options.path, state.length)};
    }
    warnOfMove(options.path, state, job);
    return {};
  }

  std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& state) override {
    std::optional<std::uint64_t> length;
    if (!state.path.empty() && (state.length > 0 || options.appends)) length = state.length;
    const bool firstRun = std::exchange(state.path, absoluteOutputPath(options.path)).empty();
    if (task.checkpointed()) lockOutput(options.path, task, O_WRONLY | O_CREAT);
    if (firstRun && !options.appends && dataflowOf(task).endless) keepOldOutput(task);
    const bool keepsAll = task.checkpointed() && !dataflowOf(task).replayable;
    OutputFile output{options.path, options.appends || (keepsAll && length), diskOf(task), length};
    // Then all the bytes after the checkpoint are this job's own, and can be kept after a crash.
    if (keepsAll) output.begin();
    return std::make_unique<FileSinkWriter>(std::move(output), format, state);
  }

 private:
  /// Moves the old output aside, because an endless job cannot reproduce what an earlier run wrote.
  void keepOldOutput(const TaskContext& task) {
    const std::optional<InputFile> old = describeFile(options.path);
    if (!old || old->size == 0) return;
    const std::string aside = moveAside(options.path, diskOf(task));
    logInfo(fmt::format("{} starts afresh, so what '{}' held is now in '{}'", task.name(),
                        options.path, aside));
    if (task.checkpointed()) lockOutput(options.path, task, O_WRONLY | O_CREAT);
  }

  /// Keeps the bytes after the checkpoint's length. Another program wrote them, or they cannot be
  /// reproduced.
  void keepTail(SinkState& state, bool isOwn) const {
    std::error_code gone;
    const std::uint64_t size = std::filesystem::file_size(options.path, gone);
    if (gone || size == state.length) return;
    if (!isOwn && !options.appends) {
      throw Error{
          fmt::format("its output '{}' has {} bytes more than it had written, which would be lost",
                      options.path, size - state.length)};
    }
    state.length = size;
    state.fingerprint = fingerprintOf(options.path, size, outputSamplePages).value_or(0);
  }
};

}  // namespace

std::shared_ptr<SinkFactory> fileSinkFactory(WriteOptions options, LineFormat format) {
  return std::make_shared<FileSinkFactory>(std::move(options), std::move(format));
}

}  // namespace osprey::detail
