#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "files/destinations.hpp"
#include "files/fingerprint.hpp"

namespace osprey::detail {
namespace {

constexpr std::uint64_t outputSpots = 2;

class FileWriting final : public Writing {
 public:
  FileWriting(Output output, LineFormat format, SinkState& state)
      : format_{std::move(format)}, sheet_{std::move(output), format_}, state_{&state} {}

  void write(const void* record) override { sheet_.write(record, state_->spread); }
  void flush() override { sheet_.flush(); }
  void finish() override { sheet_.finish(state_->spread); }

  std::string prepare() override {
    const std::uint64_t length = sheet_.output.sync();
    if (std::exchange(state_->length, length) != length) {
      state_->fingerprint = fingerprintOf(state_->path, length, outputSpots).value_or(0);
    }
    return {};
  }

 private:
  LineFormat format_;
  Sheet sheet_;
  SinkState* state_;
};

class FileDestination final : public LineDestination {
 public:
  using LineDestination::LineDestination;

  void configure(Configurer& configurer) override {
    LineDestination::configure(configurer.single("it writes one file"));
  }

  /// The file may have been moved with the job.
  std::vector<SinkState> shareOut(std::vector<SinkState> saved, const TaskContext& job) override {
    if (saved.empty() || saved.front().path.empty()) return {};
    SinkState& state = saved.front();
    const bool same = state.path == absolutePath();
    if (state.length == 0
            ? same
            : fingerprintOf(options.path, state.length, outputSpots) == state.fingerprint) {
      std::error_code gone;
      const bool isOwn = !wasSuspended(job) && (same || !std::filesystem::exists(state.path, gone));
      if (!isOwn) keepTail(state);
      return saved;
    }
    if (same) {
      throw Error{
          fmt::format("its output '{}' no longer starts with the {} bytes that it had written",
                      options.path, state.length)};
    }
    warnOfMove(state, job);
    return {};
  }

  std::unique_ptr<Writing> open(const TaskContext& task, SinkState& state) override {
    std::optional<std::uint64_t> length;
    if (!state.path.empty() && (state.length > 0 || options.appends)) length = state.length;
    state.path = absolutePath();
    if (task.checkpointed() && !lock_) lock_ = lockOutput(O_WRONLY | O_CREAT);
    return std::make_unique<FileWriting>(
        Output{options.path, options.appends, diskOf(task), length}, format, state);
  }

 private:
  /// What follows the job's own bytes is somebody else's, and must not be cut off.
  void keepTail(SinkState& state) const {
    std::error_code gone;
    const std::uint64_t size = std::filesystem::file_size(options.path, gone);
    if (gone || size == state.length || (state.length == 0 && !options.appends)) return;
    if (!options.appends) {
      throw Error{
          fmt::format("its output '{}' has {} bytes more than it had written, which would be lost",
                      options.path, size - state.length)};
    }
    state.length = size;
    state.fingerprint = fingerprintOf(options.path, size, outputSpots).value_or(0);
  }

  Descriptor lock_;
};

}  // namespace

std::shared_ptr<Destination> fileDestination(WriteOptions options, LineFormat format) {
  return std::make_shared<FileDestination>(std::move(options), std::move(format));
}

}  // namespace osprey::detail
