#include <osprey/parquet.hpp>

#include "factories.hpp"

namespace osprey::detail {

const ParquetFactories* ospreyParquet() {
  static constexpr ParquetFactories factories{parquetSourceFactory, parquetSinkFactory};
  return &factories;
}

}  // namespace osprey::detail
