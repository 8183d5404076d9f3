// The members of `ParquetFactories`.
#pragma once

#include <osprey/detail/files/parquet_factories.hpp>

namespace osprey::detail {

std::shared_ptr<SourceFactory> parquetSourceFactory(const ReadOptions& options,
                                                    const Schema& schema);
std::shared_ptr<SinkFactory> parquetSinkFactory(const ParquetWriteOptions& options,
                                                const Schema& schema);

}  // namespace osprey::detail
