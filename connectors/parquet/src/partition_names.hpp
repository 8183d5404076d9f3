// The names of folders such as `region=north`, as Hive and those after it write them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace osprey::detail {

struct PartitionValue {
  std::string field;
  /// It is empty for a null.
  std::optional<std::string> value;
};

/// Escapes all that could make it another path, or more than one folder.
std::string partitionName(const PartitionValue& partition);

/// Returns what the folders in a file's path say.
std::vector<PartitionValue> partitionsOf(const std::string& file);

}  // namespace osprey::detail
