// Writes lines, CSV and JSON Lines to a file or stdout.
#pragma once

#include <osprey/connectors/sink.hpp>

namespace osprey {
namespace detail {

// These throw `UsageError` if an option is wrong.
std::unique_ptr<Writing> lineWriting(const WriteOptions& options, Encode encode);
std::unique_ptr<Writing> csvWriting(const WriteOptions& options, const Schema& schema);

WriteOptions outputOptions(Format format, std::string path);

}  // namespace detail

// Each has a `sink<T>()` for `StreamProducer::to`, and an `append()` that keeps what the file
// holds.

class LineSink : public detail::Chained<LineSink, detail::WriteOptions> {
 public:
  using Chained::Chained;

  [[nodiscard]] LineSink append(bool appends = true) const {
    return with(&detail::WriteOptions::appends, appends);
  }

  template <class T>
  [[nodiscard]] detail::ConnectorSink<T> sink() const {
    std::unique_ptr<detail::Writing> writing;
    if constexpr (detail::checkPrintable<T>())
      writing = lineWriting(options(), detail::encodeText<T>);
    return detail::ConnectorSink<T>{std::move(writing)};
  }
};

class JsonLinesSink : public detail::Chained<JsonLinesSink, detail::WriteOptions> {
 public:
  using Chained::Chained;

  [[nodiscard]] JsonLinesSink append(bool appends = true) const {
    return with(&detail::WriteOptions::appends, appends);
  }

  template <class T>
  [[nodiscard]] detail::ConnectorSink<T> sink() const {
    std::unique_ptr<detail::Writing> writing;
    if constexpr (detail::checkNamedIfStruct<T>() && detail::checkSchema<T>()) {
      writing = lineWriting(options(), jsonEncoder(detail::schemaOf<T>()));
    }
    return detail::ConnectorSink<T>{std::move(writing)};
  }
};

class CsvSink : public detail::Chained<CsvSink, detail::WriteOptions> {
  using O = detail::WriteOptions;

 public:
  using Chained::Chained;

  [[nodiscard]] CsvSink append(bool appends = true) const { return with(&O::appends, appends); }
  [[nodiscard]] CsvSink separator(char mark) const { return with(&O::separator, mark); }
  /// Writes these columns alone, in this order.
  [[nodiscard]] CsvSink columns(std::vector<std::string> names) const {
    return with(&O::columns, std::move(names));
  }
  /// Whether to put an apostrophe before text that a spreadsheet would run.
  [[nodiscard]] CsvSink formulaGuard(bool guards) const { return with(&O::guardsFormulas, guards); }

  template <class T>
  [[nodiscard]] detail::ConnectorSink<T> sink() const {
    std::unique_ptr<detail::Writing> writing;
    if constexpr (detail::checkNamed<T>() && detail::checkSchema<T>()) {
      writing = csvWriting(options(), detail::schemaOf<T>());
    }
    return detail::ConnectorSink<T>{std::move(writing)};
  }
};

// The path is a file, or `-` for stdout. Nothing is opened until the job starts.

[[nodiscard]] inline LineSink writeLines(std::string path = "-") {
  return LineSink{outputOptions(detail::Format::Text, std::move(path))};
}

[[nodiscard]] inline CsvSink writeCsv(std::string path = "-") {
  return CsvSink{outputOptions(detail::Format::Csv, std::move(path))};
}

[[nodiscard]] inline JsonLinesSink writeJsonLines(std::string path = "-") {
  return JsonLinesSink{outputOptions(detail::Format::Json, std::move(path))};
}

}  // namespace osprey
