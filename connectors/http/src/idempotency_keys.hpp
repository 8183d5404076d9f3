// Gives each request a key that no other has, and that is the same when a job replays its input.
#pragma once

#include <fmt/format.h>

#include <map>
#include <osprey/detail/dsl/state/tables.hpp>
#include <random>

namespace osprey::detail::http {

/// A key is made of a random number for the task, a hash of the body, and a count that tells equal
/// bodies apart. A count for each distinct body would grow without end, so bodies share 65,536
/// counters by their hash. A replay in another order changes a key only where two bodies that share
/// a counter have swapped places.
class IdempotencyKeys {
 public:
  static void declare(StateSpec& spec) { table.declare(spec); }

  std::string next(const std::string& body) {
    const std::uint64_t hash = StableHash<std::string>{}(body);
    return fmt::format("{:016x}-{:016x}-{:x}", writer_, hash,
                       counts_[static_cast<std::uint16_t>(hash)]++);
  }

  void save(TaskState& state) const { table.saver(state)(writer_, counts_); }

  /// After a rescale, a task may get the entries of several tasks, or none.
  void restore(const TaskState& state) {
    table.restore(state, [this](std::uint64_t writer, Counts&& counts) {
      writer_ = writer;
      counts_ = std::move(counts);
    });
  }

 private:
  using Counts = std::map<std::uint16_t, std::uint64_t>;
  static constexpr PlainTable<std::uint64_t, Counts> table{"idempotencyKeys", Scope::AnyTask};

  std::uint64_t writer_ = [] {
    std::random_device random;
    return std::uniform_int_distribution<std::uint64_t>{}(random);
  }();
  Counts counts_;
};

}  // namespace osprey::detail::http
