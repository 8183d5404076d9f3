#include <filesystem>

#include "files/part_folder.hpp"
#include "sink_factories.hpp"

namespace osprey::detail {
namespace {

class FolderSinkWriter final : public SinkWriter {
 public:
  FolderSinkWriter(const TaskContext& task, LineFormat format, std::string_view extension,
                   SinkState& state)
      : task_{&task}, format_{std::move(format)}, extension_{extension}, state_{&state} {
    removeAbandonedParts(state, task);
  }

  void write(const void* record) override {
    if (!writer_) {
      const std::string path = state_->path + '/' + hiddenPartName(*state_, *task_, extension_);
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

  void commit(const std::string& prepared) override {
    const std::filesystem::path part{prepared};
    if (!part.empty()) commitPart(part.parent_path(), part.filename(), *state_, diskOf(*task_));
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
    return shareOutFolder(options, std::move(saved), job);
  }

  std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& state) override {
    const std::string_view extension = options.format == Format::Text  ? "txt"
                                       : options.format == Format::Csv ? "csv"
                                                                       : "jsonl";
    return std::make_unique<FolderSinkWriter>(task, format, extension, state);
  }
};

}  // namespace

std::shared_ptr<SinkFactory> folderSinkFactory(WriteOptions options, LineFormat format) {
  return std::make_shared<FolderSinkFactory>(std::move(options), std::move(format));
}

}  // namespace osprey::detail
