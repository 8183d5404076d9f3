// The sink of every file and socket. It passes records, with their type erased, to a `SinkWriter`.
#pragma once

#include <osprey/detail/dsl/records/codec.hpp>
#include <osprey/detail/dsl/records/format.hpp>
#include <osprey/detail/kit/precompiled_state.hpp>
#include <osprey/detail/kit/schema_of.hpp>
#include <osprey/dsl/parts.hpp>
#include <osprey/kit/options.hpp>

namespace osprey::detail {

/// Appends a record in one format, with no line end.
using EncodeFunction = std::function<void(std::string& out, const void* record)>;

EncodeFunction jsonEncoder(const Schema& schema);

/// Appends the line that `print` writes, without its line end.
template <class T>
void encodeLine(std::string& out, const void* record) {
  appendLine(out, as<T>(record));
  out.pop_back();
}

/// Works like `encodeLine`, but for a message, which may contain line breaks.
template <class T>
void encodeText(std::string& out, const void* record) {
  appendText(out, as<T>(record));
}

/// The CSV columns that come from the fields of a `Record`. Each entry has the index of the
/// `Column` that holds the `Record`, and the field's name.
using DynamicColumns = std::vector<std::pair<std::uint64_t, std::string>>;

/// The position of one task of a sink. Checkpoints save it.
struct SinkState {
  /// The absolute path of the output. It is empty until the task has an output.
  std::string path{};
  std::uint64_t length = 0;
  std::uint64_t fingerprint = 0;
  /// The number of the next part file, if the output is a folder.
  std::uint64_t nextPart = 0;
  DynamicColumns spread{};
  // For a file that is written at the end: how many rows it has so far, and a random id that shows
  // which run has written it.
  std::uint64_t rows = 0;
  std::string runId{};
  /// The column types of the last part, for a format that has types.
  std::string columnTypes{};
};
OSPREY_FIELDS(SinkState, path, length, fingerprint, nextPart, spread, rows, runId, columnTypes);

/// Writes one task's share of a sink, on that task's thread. Its members work as a sink's do.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;
  virtual void write(const void* record) = 0;
  /// Writes what a formatter of the sink's factory has made of a record.
  virtual void writeFormatted(const Record& formatted);
  virtual void flush() = 0;
  virtual void finish() = 0;
  virtual std::string prepare() = 0;
  virtual void commit(const std::string& /*prepared*/) {}
};

/// Turns a record into the `Record` that `SinkWriter::writeFormatted` takes. Each task calls a copy
/// of its own.
using Formatter = std::function<void(const void* record, Record& formatted)>;

/// Makes the writer of each task of a sink. The tasks share it.
class SinkFactory {
 public:
  virtual ~SinkFactory() = default;
  virtual void configure(Configurer& configurer) = 0;
  /// A sink that runs as one task can return a formatter here. The tasks that send to the sink then
  /// share that work.
  [[nodiscard]] virtual Formatter formatter() const { return {}; }
  /// Works as a sink's `shareOut` does. The default returns no states.
  virtual std::vector<SinkState> shareOut(std::vector<SinkState> saved, const TaskContext& job);
  /// The writer continues from `state` and keeps it up to date. The arguments must outlive it.
  virtual std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& state) = 0;
};

/// The members of the sink that do not depend on the record type. They are compiled once in the
/// library, and not in each program.
class AnyConnectorSink {
 public:
  SinkState state;

  explicit AnyConnectorSink(std::shared_ptr<SinkFactory> factory);
  AnyConnectorSink(const AnyConnectorSink& other);
  AnyConnectorSink(AnyConnectorSink&& other) noexcept;
  AnyConnectorSink& operator=(const AnyConnectorSink& other);
  AnyConnectorSink& operator=(AnyConnectorSink&& other) noexcept;
  ~AnyConnectorSink();

  void configure(Configurer& configurer) const;
  std::vector<SinkState> shareOut(std::vector<SinkState> saved, const TaskContext& job) const;
  void setup(const TaskContext& task);
  void flush();
  void finish();
  std::string prepare();
  void commit(const std::string& prepared);
  void teardown();

 protected:
  std::shared_ptr<SinkWriter> writer;  // made by `setup`, so each task has its own

 private:
  std::shared_ptr<SinkFactory> factory_;
};

template <class T>
class ConnectorSink : public AnyConnectorSink {
 public:
  using AnyConnectorSink::AnyConnectorSink;

  void write(const T& record) { writer->write(&record); }
};

extern template struct PrecompiledPartState<AnyConnectorSink>;

template <class T>
struct PartState<ConnectorSink<T>> : PrecompiledPartState<AnyConnectorSink> {};

}  // namespace osprey::detail
