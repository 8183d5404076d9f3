// The two kinds of output that Parquet is written to: one file, and a folder of parts.
#pragma once

#include <osprey/detail/files/parquet_factories.hpp>

namespace osprey::detail {

// These work as `SinkFactory::open` does. The arguments must outlive the writer.
std::unique_ptr<SinkWriter> openParquetFile(const ParquetWriteOptions& options,
                                            const Schema& schema, const TaskContext& task,
                                            SinkState& state);
std::unique_ptr<SinkWriter> openParquetFolder(const ParquetWriteOptions& options,
                                              const Schema& schema, const TaskContext& task,
                                              SinkState& state);

}  // namespace osprey::detail
