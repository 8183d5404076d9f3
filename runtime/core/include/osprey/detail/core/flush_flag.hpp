// Lets other threads make a busy task flush or stop, at the cost of one load for every few records.
#pragma once

#include <atomic>
#include <cstddef>

namespace osprey::detail {

/// Data that one task writes often is aligned to this, to avoid false sharing with other tasks.
inline constexpr std::size_t cacheLine = 64;

/// What a task must send now. With `Records`, a watermark may wait if no record goes with it.
enum class Flush : bool { Records, All };

/// A task's flag is set when its unsent records have waited long enough, or the job is ending. It
/// is set at the start, so the first record of a run is sent at once.
class alignas(cacheLine) FlushFlag {
 public:
  class Listener {
   public:
    virtual void onFlush(Flush what) = 0;

   protected:
    ~Listener() = default;
  };

  // Only the task's own thread may call these.
  void listen(Listener& listener) { listener_ = &listener; }
  [[nodiscard]] bool due() const { return due_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool stopping() const { return stopping_.load(std::memory_order_relaxed); }
  /// Sends what the task has buffered, which may run the operators downstream.
  void flushNow(Flush what) {
    ++flushes_;
    listener_->onFlush(what);
  }
  void check() {
    if (due()) [[unlikely]] {
      flushNow(Flush::Records);
    }
  }
  /// How often `flushNow` has been called.
  [[nodiscard]] std::size_t flushes() const { return flushes_; }
  void clear() { due_ = false; }

  // Any thread may call these.
  void set() { due_ = true; }
  void requestStop() {
    stopping_ = true;
    set();
  }

 private:
  std::atomic<bool> due_ = true;
  std::atomic<bool> stopping_ = false;
  std::size_t flushes_ = 0;
  Listener* listener_ = nullptr;
};

/// How many records a loop may handle before it looks at the flush flag again. That is one, until
/// the loop has handled many since the last flush and so is known to be fast.
class FlagStride {
 public:
  [[nodiscard]] std::size_t rows(const FlushFlag& flag) {
    constexpr std::size_t rowsOfFastLoop = 128;
    constexpr std::size_t longest = 32;
    if (flushes_ != flag.flushes()) [[unlikely]] {
      flushes_ = flag.flushes();
      handled_ = 0;
    }
    return handled_ >= rowsOfFastLoop ? longest : 1;
  }
  void count(std::size_t handled) { handled_ += handled; }

 private:
  std::size_t flushes_ = 0;
  std::size_t handled_ = 0;  // since the flag had that many flushes
};

}  // namespace osprey::detail
