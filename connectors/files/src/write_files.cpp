#include <filesystem>
#include <osprey/connectors/write_files.hpp>

#include "files/listing.hpp"
#include "sink_factories.hpp"

namespace osprey::detail {
namespace {

std::shared_ptr<SinkFactory> sinkFactoryFor(const WriteOptions& options, LineFormat format) {
  const std::string& path = options.path;
  std::error_code missing;
  if (path == standardStream || path == "/dev/stderr" || std::filesystem::is_other(path, missing)) {
    return streamSinkFactory(options, std::move(format));
  }
  return (namesFolder(path) ? folderSinkFactory : fileSinkFactory)(options, std::move(format));
}

}  // namespace

void LineSinkFactory::configure(Configurer& configurer) {
  configurer.kind(options.format == Format::Text  ? "WriteLinesProducer"
                  : options.format == Format::Csv ? "WriteCsvProducer"
                                                  : "WriteJsonLinesProducer");
  if (options.path != standardStream) configurer.writes(options.path);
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
