#include "checkpoint/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <osprey/config/error.hpp>

namespace osprey::detail {

std::string CheckpointFolder::pathOf(std::string_view kind, std::uint64_t number) const {
  return std::filesystem::path{folder_} / fmt::format("{}-{:06}", kind, number);
}

std::vector<std::uint64_t> CheckpointFolder::numbersOf(std::string_view kind,
                                                       std::string_view suffix) const {
  std::vector<std::uint64_t> numbers;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator{folder_, error}) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kind) || name.size() == kind.size()) continue;
    std::uint64_t number = 0;
    std::from_chars(&name[kind.size() + 1], name.data() + name.size(), number);
    if (entry.path() == pathOf(kind, number).append(suffix)) numbers.push_back(number);
  }
  check(error);
  std::ranges::sort(numbers, std::greater{});
  return numbers;
}

void CheckpointFolder::refuseFlink() const {
  if (numbersOf(flinkRun).empty()) return;
  throw Error{fmt::format("'{}' has the checkpoints of a job on Flink, which are in Flink's format",
                          folder_)};
}

void CheckpointFolder::check(std::error_code error) const {
  if (!error) return;
  throw Error{fmt::format("cannot use the checkpoint folder '{}': {}", folder_, error.message())};
}

}  // namespace osprey::detail
