// Allocates memory that is large, or accessed at random.
#pragma once

#include <cstddef>
#include <vector>

namespace osprey::detail {

/// A block of 2 MB or more is on huge pages where the system gives them. That saves page faults
/// when it is filled, and TLB misses when it is read. A smaller block is from the heap. Throws
/// `std::bad_alloc`.
[[nodiscard]] void* allocateBlock(std::size_t bytes, std::size_t alignment);
/// `bytes` must be the size that the block was allocated with.
void freeBlock(void* block, std::size_t bytes) noexcept;
/// In a block of size `bytes`, gives the whole huge pages between the offsets `begin` and `end`
/// back to the system. Their contents are lost. An `end` at or past `bytes` includes the last,
/// partial page. Does nothing for a block from the heap.
void releasePages(void* block, std::size_t bytes, std::size_t begin, std::size_t end);
/// The memory that a block of size `bytes` takes once its first `used` bytes are written. A huge
/// page counts in full, since one write makes all of it resident.
[[nodiscard]] std::size_t residentBytes(std::size_t bytes, std::size_t used);

/// `allocateBlock` as a standard allocator.
template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class U>
  explicit PageAllocator(PageAllocator<U> /*other*/) {}

  [[nodiscard]] T* allocate(std::size_t count) const {
    return static_cast<T*>(allocateBlock(count * sizeof(T), alignof(T)));
  }
  void deallocate(T* block, std::size_t count) const { freeBlock(block, count * sizeof(T)); }

  bool operator==(const PageAllocator&) const = default;
};

template <class T>
using PageVector = std::vector<T, PageAllocator<T>>;

template <class T>
[[nodiscard]] std::size_t residentBytes(const PageVector<T>& vector) {
  return residentBytes(vector.capacity() * sizeof(T), vector.size() * sizeof(T));
}

}  // namespace osprey::detail
