// How keys are shared among tasks: a hash picks a group, and each task owns a range of groups.
#pragma once

#include <cstdint>
#include <memory>
#include <osprey/detail/core/outlet.hpp>

namespace osprey::detail {

/// Saved state is laid out by group, so this never changes.
inline constexpr std::size_t keyGroups = 256;
/// A task with no key group would have nothing to do.
inline constexpr std::size_t maxParallelism = keyGroups;

constexpr std::size_t keyGroupOf(std::uint64_t hash) { return hash >> 56U; }

constexpr std::size_t ownerOf(std::size_t keyGroup, std::size_t parallelism) {
  return keyGroup * parallelism / keyGroups;
}

/// The first key group that the task owns. For the task after the last, it is `keyGroups`.
constexpr std::size_t firstGroupOf(std::size_t task, std::size_t parallelism) {
  return ((task * keyGroups) + parallelism - 1) / parallelism;
}

/// The rows of a part of a batch, in a list for each task.
class RowsByOwner {
 public:
  static constexpr std::size_t mostRows = 1024;

  /// Replaces the lists. `groups` has the key group of each row from 0 on, for at most `mostRows`.
  void assign(std::span<const std::uint8_t> groups, std::size_t tasks);
  [[nodiscard]] std::span<const std::uint16_t> of(std::size_t task) const {
    return {&rows_[task * mostRows], ends_[task]};
  }

 private:
  std::vector<std::uint16_t> rows_;
  std::vector<std::uint16_t*> ends_;
};

/// Routes records by their key. Each task has its own.
class Partitioner {
 public:
  virtual ~Partitioner() = default;
  /// Moves each record to the outlet of the task that owns its key group, after the watermark that
  /// preceded the record. There is one outlet for each task.
  virtual void partition(Batch& batch, std::span<Outlet* const> outlets) = 0;
  virtual std::size_t groupOf(const void* record) = 0;
};

/// The key of a grouping, shared by the edges that group by it.
class Key {
 public:
  virtual ~Key() = default;
  [[nodiscard]] virtual std::string typeName() const = 0;
  [[nodiscard]] virtual const TypeForm& form() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Partitioner> partitioner() const = 0;

  /// If it is set, it rewrites a saved key, which an earlier release may have spelt in another way.
  void (*upgrade)(Reader& saved, Writer& now) = nullptr;
};

}  // namespace osprey::detail
