#include <fcntl.h>
#include <unistd.h>

#include <osprey/detail/dsl/operators/print.hpp>

#include "files/listing.hpp"
#include "sink_factories.hpp"

namespace osprey::detail {
namespace {

class StreamSinkWriter final : public SinkWriter {
 public:
  StreamSinkWriter(const TaskContext& task, RecordWriter& writer)
      : task_{&task}, writer_{&writer} {}

  void write(const void* record) override {
    stopJobUnless(writer_->write(record, dynamicColumns_));
  }
  void writeFormatted(const Record& line) override {
    stopJobUnless(writer_->writeFormatted(line, dynamicColumns_));
  }
  void flush() override { stopJobUnless(writer_->flush()); }
  void finish() override { stopJobUnless(writer_->finish(dynamicColumns_)); }
  std::string prepare() override { return {}; }

 private:
  void stopJobUnless(bool readerOpen) const {
    if (!readerOpen) stopAfterBrokenPipe(*task_);
  }

  const TaskContext* task_;
  RecordWriter* writer_;
  DynamicColumns dynamicColumns_;
};

class StreamSinkFactory final : public LineSinkFactory {
 public:
  using LineSinkFactory::LineSinkFactory;

  void configure(Configurer& configurer) override {
    LineSinkFactory::configure(configurer);
    const bool standard = options.path == standardStream;
    if (standard && fcntl(STDOUT_FILENO, F_GETFD) < 0)
      throw Error{"cannot write to stdout: it is closed"};
    configurer.single("it writes one file")
        .inLauncher()
        .promises(Guarantee::AtLeastOnce,
                  standard ? whyStdoutRepeats
                           : "what is written to a pipe or a device cannot be taken back");
  }

  [[nodiscard]] Formatter formatter() const override { return formatterFor(format); }

  /// The `RecordWriter` is kept through a restart, so that the reader sees one header and no early
  /// end.
  std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& /*state*/) override {
    if (!writer_) writer_.emplace(OutputFile{options.path, options.appends, diskOf(task)}, format);
    return std::make_unique<StreamSinkWriter>(task, *writer_);
  }

 private:
  std::optional<RecordWriter> writer_;
};

}  // namespace

std::shared_ptr<SinkFactory> streamSinkFactory(WriteOptions options, LineFormat format) {
  return std::make_shared<StreamSinkFactory>(std::move(options), std::move(format));
}

}  // namespace osprey::detail
