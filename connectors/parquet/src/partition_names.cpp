#include "partition_names.hpp"

#include <arrow/util/uri.h>

#include <filesystem>

namespace osprey::detail {
namespace {

constexpr std::string_view nullPartition = "__HIVE_DEFAULT_PARTITION__";

}  // namespace

std::string partitionName(const PartitionValue& partition) {
  std::string field = arrow::util::UriEscape(partition.field);
  // Readers skip a folder that starts with one of these.
  if (field.starts_with('.') || field.starts_with('_'))
    field.replace(0, 1, field[0] == '.' ? "%2E" : "%5F");
  return field + '=' +
         (partition.value ? arrow::util::UriEscape(*partition.value) : std::string{nullPartition});
}

std::vector<PartitionValue> partitionsOf(const std::string& file) {
  std::vector<PartitionValue> found;
  for (const std::filesystem::path& folder : std::filesystem::path{file}.parent_path()) {
    const std::string_view name = folder.native();
    const std::size_t equals = name.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    PartitionValue partition{arrow::util::UriUnescape(name.substr(0, equals)), {}};
    if (const std::string_view value = name.substr(equals + 1); value != nullPartition)
      partition.value = arrow::util::UriUnescape(value);
    std::erase_if(found,
                  [&](const PartitionValue& outer) { return outer.field == partition.field; });
    found.push_back(std::move(partition));
  }
  return found;
}

}  // namespace osprey::detail
