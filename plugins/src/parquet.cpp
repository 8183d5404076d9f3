// The plugins that read and write Parquet.
#include <osprey/detail/files/parquet_factories.hpp>

#include "decoding.hpp"

namespace osprey::detail {

/// Its address is null unless the program links to `osprey::parquet`, or is the `osprey` command.
extern "C" [[gnu::weak]] const ParquetFactories* ospreyParquet();

namespace builtin {
namespace {

const ParquetFactories& parquetFactories() {
  if (ospreyParquet == nullptr)
    throw UsageError{"Parquet needs a program that links to osprey::parquet"};
  return *ospreyParquet();
}

struct ReadParquet : Decoding {
  Names path{};

  static void describe(Description<ReadParquet>& plugin) {
    plugin.help("Reads Parquet files");
    plugin.property(&ReadParquet::path, "Files, globs or folders").required();
    describeDecoding(plugin);
  }

  Records build(PluginContext& env) const {
    ReadOptions options = fileOptions(Format::Binary, path);
    addDecodingTo(options);
    return withBadRecords(
        env, env.from(SourceSpout<Record>{parquetFactories().source(options, schemaOf<Record>())}),
        timeZone);
  }
};
OSPREY_FIELDS(ReadParquet, path, OSPREY_DETAIL_DECODING);

struct WriteParquet {
  std::string path{};
  bool append = false;
  Names partitionBy{};
  std::optional<std::string> partitionByDate{};
  std::optional<std::string> timeZone{};
  NameMap types{};
  std::string compression = ParquetWriteOptions{}.compression;

  static void describe(Description<WriteParquet>& plugin) {
    plugin.help("Writes a Parquet file, or a folder of them");
    plugin.property(&WriteParquet::path, "A file, or a folder that ends with /").required();
    plugin.property(&WriteParquet::append, "Keep what the file or the folder holds");
    plugin.property(&WriteParquet::partitionBy, "Fields whose values name folders");
    plugin.property(&WriteParquet::partitionByDate, "A time whose date names the outermost folder");
    plugin.property(&WriteParquet::timeZone,
                    "The zone of that date, if not that of the input's times");
    plugin.property(&WriteParquet::types,
                    "From a field to a type such as decimal(10,2) or timestamp");
    plugin.property(&WriteParquet::compression, "The codec")
        .oneOf({"zstd", "snappy", "gzip", "lz4", "brotli", "none"});
  }

  StreamConsumer build(Environment& env, const Records& records) const {
    ParquetWriteOptions options;
    options.path = path;
    options.appends = append;
    options.types = types;
    options.compression = compression;
    const std::string zone =
        timeZone.value_or(zoneOf(records, optionsOfStep({}, {}, env.config())).value_or("UTC"));
    if (partitionByDate) options.partitions.push_back({*partitionByDate, zone});
    for (const std::string& field : partitionBy) options.partitions.push_back({field});
    return records.to(ConnectorSink<Record>{parquetFactories().sink(options, schemaOf<Record>())});
  }
};
OSPREY_FIELDS(WriteParquet, path, append, partitionBy, partitionByDate, timeZone, types,
              compression);

}  // namespace

void addParquet(Plugins& plugins) {
  plugins.addSource<ReadParquet>("readParquet").addSink<WriteParquet>("writeParquet");
}

}  // namespace builtin
}  // namespace osprey::detail
