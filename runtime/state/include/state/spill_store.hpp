// The store on disk for keyed state that does not fit in memory. No checkpoint refers to it, so it
// need not survive a crash.
#pragma once

#include <memory>
#include <span>

#include "state/row_buffer.hpp"

namespace osprey::detail {

/// An ordered map from bytes to bytes. Thread-safe. Its calls throw `Error`.
class SpillStore {
 public:
  virtual ~SpillStore() = default;

  /// Stores each row's value under its id. An empty value erases the id.
  virtual void write(const RowBuffer& rows) = 0;
  /// Erases the keys from `first` up to, but not including, `end`.
  virtual void eraseRange(std::string_view first, std::string_view end) = 0;

  /// Calls `found(key, value)` for each of the keys that it has. They must be sorted.
  virtual void get(std::span<const std::string_view> keys,
                   const std::function<void(std::string_view, std::string_view)>& found) = 0;
  /// Calls `visit(key, value)` in order, from `first` up to `end`, until it returns false.
  virtual void scan(std::string_view first, std::string_view end,
                    const std::function<bool(std::string_view, std::string_view)>& visit) = 0;
};

}  // namespace osprey::detail

/// Creates a store in a new folder, which takes about `memory` bytes. It is null if the program
/// does not link to runtime/rocksdb.
extern "C" [[gnu::weak]] osprey::detail::SpillStore* ospreyOpenSpillStore(const std::string& folder,
                                                                          std::size_t memory);
