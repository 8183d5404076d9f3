#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <osprey/detail/state/page_allocator.hpp>

namespace osprey::detail {
namespace {

constexpr std::size_t hugePage = 2U << 20U;

std::size_t roundUp(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Maps one huge page more than is needed, and unmaps what lies outside the aligned part.
void* mapAligned(std::size_t bytes) {
  std::size_t left = bytes + hugePage;
  void* const mapping =
      mmap(nullptr, left, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  void* start = mapping;
  std::align(hugePage, bytes, start, left);
  if (start != mapping) munmap(mapping, bytes + hugePage - left);
  munmap(static_cast<std::byte*>(start) + bytes, left - bytes);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

}  // namespace

void* allocateBlock(std::size_t bytes, std::size_t alignment) {
  void* const block = bytes < hugePage ? std::aligned_alloc(alignment, roundUp(bytes, alignment))
                                       : mapAligned(roundUp(bytes, getpagesize()));
  if (block == nullptr) throw std::bad_alloc{};
  return block;
}

void freeBlock(void* block, std::size_t bytes) noexcept {
  if (bytes < hugePage) {
    std::free(block);
  } else {
    munmap(block, bytes);
  }
}

void releasePages(void* block, std::size_t bytes, std::size_t begin, std::size_t end) {
  if (bytes < hugePage) return;
  begin = roundUp(begin, hugePage);
  end = end >= bytes ? bytes : end / hugePage * hugePage;
  if (begin < end) madvise(static_cast<std::byte*>(block) + begin, end - begin, MADV_DONTNEED);
}

std::size_t residentBytes(std::size_t bytes, std::size_t used) {
  const std::size_t onHugePages = bytes / hugePage * hugePage;
  return std::max(used, std::min(roundUp(used, hugePage), onHugePages));
}

}  // namespace osprey::detail
