// Memory for state that is accessed at random.
#pragma once

#include <cstddef>
#include <osprey/detail/state/page_allocator.hpp>
#include <utility>

namespace osprey::detail {

/// Starts to load the cache line of this address. The address need not be valid.
inline void prefetchLine(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // without this, g++ drops calls to a function that only prefetches
}

/// Owns a block of raw memory from `allocateBlock`.
class PageBuffer {
 public:
  PageBuffer() = default;
  PageBuffer(std::size_t bytes, std::size_t alignment)
      : data_{allocateBlock(bytes, alignment)}, bytes_{bytes} {}
  PageBuffer(PageBuffer&& other) noexcept { swap(other); }
  PageBuffer& operator=(PageBuffer&& other) noexcept {
    PageBuffer{std::move(other)}.swap(*this);
    return *this;
  }
  ~PageBuffer() { freeBlock(data_, bytes_); }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Gives the pages from `begin` up to `end` back to the system, if the block is a large one.
  /// Their contents are lost.
  void release(std::size_t begin, std::size_t end = ~std::size_t{0}) const {
    releasePages(data_, bytes_, begin, end);
  }

 private:
  void swap(PageBuffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
  }

  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace osprey::detail
