// The whole interface of the Parquet library, which a program may link to or load.
#pragma once

#include <osprey/detail/kit/sink.hpp>
#include <osprey/detail/kit/source.hpp>

namespace osprey::detail {

struct ParquetWriteOptions : WriteOptions {
  /// A field whose value names a level of folders.
  struct Partition {
    std::string field;
    /// If it is set, the field is a time, and its date in this zone names the folder.
    std::optional<std::string> dateZone{};
  };

  std::vector<Partition> partitions{};
  /// Maps a field to a type such as `decimal(10,2)`.
  std::map<std::string, std::string> types{};
  std::string compression = "zstd";
};

/// These throw `UsageError` if an option is wrong.
struct ParquetFactories {
  std::shared_ptr<SourceFactory> (*source)(const ReadOptions& options, const Schema& schema);
  std::shared_ptr<SinkFactory> (*sink)(const ParquetWriteOptions& options, const Schema& schema);
};

}  // namespace osprey::detail
