#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <osprey/connectors/write_files.hpp>

#include "files/listing.hpp"
#include "files/output.hpp"
#include "formats/csv.hpp"
#include "values/text.hpp"

namespace osprey::detail {
namespace {

/// Gives the header, when it is shown the first record, or null if there is none.
using MakeHeader = std::function<std::string(const void*)>;

class FileWriting final : public Writing {
 public:
  FileWriting(WriteOptions options, Encode encode, MakeHeader header = {})
      : options_{std::move(options)}, encode_{std::move(encode)}, header_{std::move(header)} {}

  void configure(Configurer& configurer) const override {
    configurer.single("it writes one file")
        .kind(options_.format == Format::Text  ? "WriteLinesProducer"
              : options_.format == Format::Csv ? "WriteCsvProducer"
                                               : "WriteJsonLinesProducer");
    if (options_.path != standardStream) {
      configurer.writes(options_.path);
    } else if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
      throw Error{"cannot write to stdout: it is closed"};
    }
  }

  void setup(const TaskContext& task) override {
    task_ = &task;
    output_ = std::make_unique<Output>(options_.path, options_.appends);
  }

  void write(const void* record) override {
    constexpr std::size_t mostBytes = 1U << 16U;
    if (header_) writeHeader(record);
    encode_(lines_, record);
    lines_ += '\n';
    if (lines_.size() >= mostBytes) flush();
  }

  void flush() override {
    if (!output_->write(lines_)) task_->stopJob();
    lines_.clear();
  }

  void finish() override {
    if (header_) writeHeader(nullptr);
    flush();
    output_->finish();
  }

 private:
  void writeHeader(const void* first) {
    const std::string header = std::exchange(header_, nullptr)(first);
    if (header.empty()) return;
    std::string_view existing = output_->firstLine();
    if (existing.starts_with(byteOrderMark)) existing.remove_prefix(byteOrderMark.size());
    if (existing.empty()) {
      (lines_ += header) += '\n';
    } else if (existing != header.substr(0, header.find_first_of("\r\n"))) {
      throw Error{fmt::format("cannot append to '{}': its header is {}, and these records need {}",
                              output_->path(), shown(existing), shown(header))};
    }
  }

  WriteOptions options_;
  Encode encode_;
  MakeHeader header_;  // until it has been written
  const TaskContext* task_ = nullptr;
  std::unique_ptr<Output> output_;
  std::string lines_;
};

}  // namespace

WriteOptions outputOptions(Format format, std::string path) {
  if (path.empty()) throw UsageError{"no output: give a file, or - for stdout"};
  WriteOptions options;
  options.format = format;
  options.path = path == "/dev/stdout" ? std::string{standardStream} : std::move(path);
  return options;
}

std::unique_ptr<Writing> lineWriting(const WriteOptions& options, Encode encode) {
  return std::make_unique<FileWriting>(options, std::move(encode));
}

std::unique_ptr<Writing> csvWriting(const WriteOptions& options, const Schema& schema) {
  const auto encoder = std::make_shared<CsvEncoder>(schema, options);
  return std::make_unique<FileWriting>(
      options, [encoder](std::string& out, const void* record) { encoder->appendRow(out, record); },
      [encoder](const void* first) { return encoder->header(first); });
}

}  // namespace osprey::detail
