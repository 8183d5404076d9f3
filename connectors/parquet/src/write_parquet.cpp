#include <filesystem>

#include "factories.hpp"
#include "files/listing.hpp"
#include "files/part_folder.hpp"
#include "parquet_output.hpp"
#include "row_maker.hpp"
#include "writers.hpp"

namespace osprey::detail {
namespace {

class ParquetSinkFactory final : public SinkFactory {
 public:
  ParquetSinkFactory(ParquetWriteOptions options, const Schema& schema)
      : options_{std::move(options)},
        schema_{&schema},
        isFolder_{namesFolder(options_.path) || !options_.partitions.empty()},
        hasFixedTypes_{RowMaker{options_, schema}.type().isFixed} {
    codecNamed(options_.compression);
  }

  void configure(Configurer& configurer) override {
    configurer.kind("WriteParquetProducer").writes(options_.path).truncatesOutput();
    if (!isFolder_) configurer.single("it writes one file");
    if (isFolder_ && !hasFixedTypes_)
      configurer.single("its parts must agree on the types that it finds");
  }

  std::vector<SinkState> shareOut(std::vector<SinkState> saved, const TaskContext& job) override {
    return isFolder_ ? shareOutFolder(options_, std::move(saved), job) : saved;
  }

  std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& state) override {
    if (!isFolder_ && dataflowOf(task).endless) {
      throw Error{fmt::format(
          "the file '{}' would be written only at the end of the input, which never comes: "
          "end the path with / to write parts",
          options_.path)};
    }
    return (isFolder_ ? openParquetFolder : openParquetFile)(options_, *schema_, task, state);
  }

 private:
  ParquetWriteOptions options_;
  const Schema* schema_;
  bool isFolder_;
  bool hasFixedTypes_;
};

}  // namespace

std::shared_ptr<SinkFactory> parquetSinkFactory(const ParquetWriteOptions& options,
                                                const Schema& schema) {
  std::error_code missing;
  if (options.path.empty() || options.path == standardStream ||
      std::filesystem::is_other(options.path, missing))
    throw UsageError{"writeParquet needs the path of a file or a folder"};
  return std::make_shared<ParquetSinkFactory>(options, schema);
}

}  // namespace osprey::detail
