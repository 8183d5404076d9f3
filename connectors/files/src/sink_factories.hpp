// The three kinds of output that lines are written to: a stream, a file and a folder.
#pragma once

#include "files/outputs.hpp"
#include "record_writer.hpp"

namespace osprey::detail {

class LineSinkFactory : public SinkFactory {
 public:
  LineSinkFactory(WriteOptions given, LineFormat lines)
      : options{std::move(given)}, format{std::move(lines)} {}

  void configure(Configurer& configurer) override;

 protected:
  WriteOptions options;
  LineFormat format;
};

/// Writes to stdout, a pipe or a device.
std::shared_ptr<SinkFactory> streamSinkFactory(WriteOptions options, LineFormat format);
/// Writes one file. A resumed job truncates it to its length at the checkpoint.
std::shared_ptr<SinkFactory> fileSinkFactory(WriteOptions options, LineFormat format);
/// Writes part files to a folder.
std::shared_ptr<SinkFactory> folderSinkFactory(WriteOptions options, LineFormat format);

}  // namespace osprey::detail
