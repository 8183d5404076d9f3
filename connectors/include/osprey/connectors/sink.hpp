// The sink of every file and socket. It gives records, with their type erased, to a `Writing`.
#pragma once

#include <osprey/connectors/options.hpp>
#include <osprey/connectors/schema_of.hpp>
#include <osprey/dsl/parts.hpp>
#include <osprey/dsl/records/format.hpp>

namespace osprey::detail {

/// Appends a record in one format, with no line end.
using Encode = std::function<void(std::string& out, const void* record)>;

Encode jsonEncoder(const Schema& schema);

/// The line that `print` writes.
template <class T>
void encodeText(std::string& out, const void* record) {
  appendLine(out, as<T>(record));
  out.pop_back();
}

/// Its members are those of a sink.
class Writing {
 public:
  virtual ~Writing() = default;
  virtual void configure(Configurer& configurer) const = 0;
  virtual void setup(const TaskContext& task) = 0;
  virtual void write(const void* record) = 0;
  virtual void flush() = 0;
  virtual void finish() = 0;
};

template <class T>
class ConnectorSink {
 public:
  explicit ConnectorSink(std::unique_ptr<Writing> writing) : writing_{std::move(writing)} {}

  void configure(Configurer& configurer) const { writing_->configure(configurer); }
  void setup(const TaskContext& task) { writing_->setup(task); }
  void write(const T& record) { writing_->write(&record); }
  void flush() { writing_->flush(); }
  void finish() { writing_->finish(); }

 private:
  std::unique_ptr<Writing> writing_;
};

}  // namespace osprey::detail
