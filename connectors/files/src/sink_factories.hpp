// The three kinds of output that lines are written to: a stream, a file and a folder.
#pragma once

#include "record_writer.hpp"

namespace osprey::detail {

class LineSinkFactory : public SinkFactory {
 public:
  LineSinkFactory(WriteOptions given, LineFormat lines)
      : options{std::move(given)}, format{std::move(lines)} {}

  void configure(Configurer& configurer) override;

 protected:
  /// Returns the output's path in the form that `SinkState` saves.
  [[nodiscard]] std::string absolutePath() const;
  /// Locks the output against other jobs, until this job ends or changes its plan.
  void lockOutput(const TaskContext& task, int openFlags) const;
  /// Warns that the job has resumed with a different output.
  void warnOfMove(const SinkState& saved, const TaskContext& job) const;

  WriteOptions options;
  LineFormat format;
};

/// Writes to stdout, a pipe or a device.
std::shared_ptr<SinkFactory> streamSinkFactory(WriteOptions options, LineFormat format);
/// Writes one file. A resumed job truncates it to its length at the checkpoint.
std::shared_ptr<SinkFactory> fileSinkFactory(WriteOptions options, LineFormat format);
/// Writes to a folder. Each task writes a hidden part file for each checkpoint, and the commit
/// renames it.
std::shared_ptr<SinkFactory> folderSinkFactory(WriteOptions options, LineFormat format);

}  // namespace osprey::detail
