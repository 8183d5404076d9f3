// Memory for state that is accessed at random.
#pragma once

#include <cstddef>
#include <utility>

namespace osprey::detail {

/// Starts to load the cache line of this address. The address need not be valid.
inline void prefetchLine(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // without this, g++ drops calls to a function that only prefetches
}

/// Owns a block of raw memory. A large one is on huge pages where the system gives them, since with
/// small pages most reads of a large table also miss the TLB.
class PageBuffer {
 public:
  PageBuffer() = default;
  PageBuffer(std::size_t bytes, std::size_t alignment);
  PageBuffer(PageBuffer&& other) noexcept { swap(other); }
  PageBuffer& operator=(PageBuffer&& other) noexcept {
    PageBuffer{std::move(other)}.swap(*this);
    return *this;
  }
  ~PageBuffer();

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }

  /// Gives the pages from `begin` up to `end` back to the system, if the block is a large one.
  /// Their contents are lost.
  void release(std::size_t begin, std::size_t end = ~std::size_t{0}) const;

 private:
  void swap(PageBuffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(mapped_, other.mapped_);
  }

  void* data_ = nullptr;
  std::size_t mapped_ = 0;  // 0 if the memory is from the heap
};

}  // namespace osprey::detail
