// Reads and writes Parquet files. Link to osprey::parquet.
#pragma once

#include <osprey/detail/files/parquet_factories.hpp>
#include <osprey/osprey.hpp>

namespace osprey {
namespace detail {

extern "C" [[gnu::visibility("default")]] const ParquetFactories* ospreyParquet();

template <class T>
consteval bool checkNamedColumns() {
  constexpr bool named = HasFields<T> || std::same_as<T, Record>;
  static_assert(named,
                "osprey: Parquet's columns have names, so this needs a Record, or a struct whose "
                "fields are named with OSPREY_FIELDS(Type, member...)");
  return named;
}

}  // namespace detail

/// The source that `readParquet` returns. Each option returns a changed copy.
template <class T>
class ParquetSource : public kit::DecodingOptions<ParquetSource<T>> {
 public:
  using kit::DecodingOptions<ParquetSource>::DecodingOptions;

  /// Returns the spout. `Environment::from` calls this. Throws `UsageError` if a path is empty.
  [[nodiscard]] detail::SourceSpout<T> spout() const {
    std::shared_ptr<detail::SourceFactory> factory;
    if constexpr (detail::checkReadable<T>())
      factory = detail::ospreyParquet()->source(this->options(), detail::schemaOf<T>());
    return detail::SourceSpout<T>{std::move(factory)};
  }
};

/// Returns a source with a `T` for each row. `T` is `Record`, or a struct with `OSPREY_FIELDS`, and
/// only the columns that the job uses are read. `paths` is one path or a container of paths: a
/// file, a glob or a folder. Nothing is opened until the job starts. A path that matches nothing
/// fails the job.
template <class T = Record, class Paths = std::initializer_list<std::string>>
[[nodiscard]] ParquetSource<T> readParquet(const Paths& paths) {
  [[maybe_unused]] constexpr bool named = detail::checkNamedColumns<T>();
  return ParquetSource<T>{detail::fileOptions(detail::Format::Binary, detail::toPaths(paths))};
}

/// The sink that `writeParquet` returns. Each option returns a changed copy.
class ParquetSink : public detail::OptionsBuilder<ParquetSink, detail::ParquetWriteOptions> {
  using O = detail::ParquetWriteOptions;

 public:
  using OptionsBuilder::OptionsBuilder;

  /// Keeps the parts that the folder already has, or the rows of the file.
  [[nodiscard]] ParquetSink append(bool appends = true) const { return with(&O::appends, appends); }

  /// Adds a level of folders such as `region=north`. The field is then not a column of the files.
  [[nodiscard]] ParquetSink partitionBy(std::string field) const {
    return partitioned({std::move(field)});
  }
  /// Adds a level of folders such as `time_date=2026-03-14`, by the date of a time in `zone`.
  [[nodiscard]] ParquetSink partitionByDate(std::string field, std::string zone = "UTC") const {
    return partitioned({std::move(field), std::move(zone)});
  }

  /// Gives a column a type, such as `decimal(10,2)` or `timestamp(ms)`.
  [[nodiscard]] ParquetSink type(const std::string& field, std::string name) const {
    std::map<std::string, std::string> types = options().types;
    types[field] = std::move(name);
    return with(&O::types, std::move(types));
  }

  /// Sets the codec: `zstd`, which is the default, `snappy`, `gzip`, `lz4`, `brotli` or `none`.
  [[nodiscard]] ParquetSink compression(std::string codec) const {
    return with(&O::compression, std::move(codec));
  }

  /// Returns the sink for records of type `T`. `StreamProducer::to` calls this. Throws `UsageError`
  /// if an option is wrong.
  template <class T>
  [[nodiscard]] detail::ConnectorSink<T> sink() const {
    std::shared_ptr<detail::SinkFactory> factory;
    if constexpr (detail::checkNamedColumns<T>() && detail::checkSchema<T>())
      factory = detail::ospreyParquet()->sink(options(), detail::schemaOf<T>());
    return detail::ConnectorSink<T>{std::move(factory)};
  }

 private:
  [[nodiscard]] ParquetSink partitioned(O::Partition level) const {
    std::vector<O::Partition> partitions = options().partitions;
    partitions.push_back(std::move(level));
    return with(&O::partitions, std::move(partitions));
  }
};

/// Returns a sink that writes one file, which appears when the job ends. If `path` ends with `/` or
/// is a folder, or with partitions, the sink commits part files at each checkpoint instead.
[[nodiscard]] inline ParquetSink writeParquet(std::string path) {
  detail::ParquetWriteOptions options;
  options.path = std::move(path);
  return ParquetSink{std::move(options)};
}

}  // namespace osprey
