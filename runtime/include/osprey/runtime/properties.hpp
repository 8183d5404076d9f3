// The properties that a program has declared, and what has been done to them.
#pragma once

#include <mutex>
#include <osprey/runtime/property.hpp>

namespace osprey::detail {

/// Any thread may call it.
class Properties {
 public:
  struct Change {
    std::string key;
    std::string text;
  };

  /// Gives the slot that the key already has, if any. Throws `Error` if that is of another type,
  /// and `UsageError` for a wrong value.
  std::shared_ptr<PropertySlot> declare(std::shared_ptr<PropertySlot> slot, const Config& config);

  /// Takes the text as `-D` would. Throws `UsageError`, and then changes nothing.
  void set(const Change& change);
  /// The latest of each key that has changed since `known`, which starts as 0 and is brought up to
  /// date.
  [[nodiscard]] std::vector<Change> changesSince(std::uint64_t& known) const;

  /// Each key, with its value as YAML. Secrets are masked.
  [[nodiscard]] std::vector<Change> values() const;
  /// Throws `UsageError` unless the key is a property's.
  void expect(const std::string& key) const;

 private:
  struct Declared {
    std::shared_ptr<PropertySlot> slot;
    std::string shown;
    // Of its latest change.
    std::string text{};
    std::uint64_t number = 0;
  };

  [[nodiscard]] std::size_t placeOf(const std::string& key) const;

  mutable std::mutex mutex_;  // guards the rest, and the slots' lists of values
  std::vector<Declared> declared_;
  std::uint64_t changes_ = 0;
};

}  // namespace osprey::detail
