#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <osprey/connectors/write_files.hpp>
#include <osprey/detail/core/log.hpp>

#include "listing.hpp"
#include "sink_factories.hpp"

namespace osprey::detail {
namespace {

std::shared_ptr<SinkFactory> sinkFactoryFor(const WriteOptions& options, LineFormat format) {
  const std::string& path = options.path;
  std::error_code missing;
  if (path == standardStream || path == "/dev/stderr" || std::filesystem::is_other(path, missing)) {
    return streamSinkFactory(options, std::move(format));
  }
  const bool folder = path.ends_with('/') || std::filesystem::is_directory(path, missing);
  return (folder ? folderSinkFactory : fileSinkFactory)(options, std::move(format));
}

}  // namespace

void LineSinkFactory::configure(Configurer& configurer) {
  configurer.kind(options.format == Format::Text  ? "WriteLinesProducer"
                  : options.format == Format::Csv ? "WriteCsvProducer"
                                                  : "WriteJsonLinesProducer");
  if (options.path != standardStream) configurer.writes(options.path);
}

std::string LineSinkFactory::absolutePath() const {
  return (std::filesystem::absolute(options.path) / "").lexically_normal().parent_path();
}

void LineSinkFactory::lockOutput(const TaskContext& task, int openFlags) const {
  const std::error_code error = diskOf(task).lockOutput(options.path, openFlags);
  if (!error) return;
  throw Error{fmt::format(
      "cannot write '{}': {}", options.path,
      error == std::errc::device_or_resource_busy ? "another job is writing it" : error.message())};
}

void LineSinkFactory::warnOfMove(const SinkState& saved, const TaskContext& job) const {
  logWarning(fmt::format("{} now writes '{}', and what it wrote before stays in '{}'", job.name(),
                         options.path, saved.path));
}

WriteOptions outputOptions(Format format, std::string path) {
  if (path.empty()) throw UsageError{"no output: give a file, or - for stdout"};
  WriteOptions options;
  options.format = format;
  options.path = path == "/dev/stdout" ? std::string{standardStream} : std::move(path);
  return options;
}

std::shared_ptr<SinkFactory> lineSinkFactory(const WriteOptions& options, EncodeFunction encode) {
  return sinkFactoryFor(options, std::move(encode));
}

std::shared_ptr<SinkFactory> csvSinkFactory(const WriteOptions& options, const Schema& schema) {
  return sinkFactoryFor(options, CsvEncoder{schema, options});
}

}  // namespace osprey::detail
