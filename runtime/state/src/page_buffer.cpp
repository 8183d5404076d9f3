#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <osprey/detail/state/page_buffer.hpp>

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

PageBuffer::PageBuffer(std::size_t bytes, std::size_t alignment)
    : mapped_{bytes < hugePage ? 0 : roundUp(bytes, getpagesize())} {
  data_ =
      mapped_ > 0 ? mapAligned(mapped_) : std::aligned_alloc(alignment, roundUp(bytes, alignment));
  if (data_ == nullptr) throw std::bad_alloc{};
}

void PageBuffer::release(std::size_t begin, std::size_t end) const {
  begin = roundUp(begin, hugePage);
  end = end >= mapped_ ? mapped_ : end / hugePage * hugePage;
  if (begin < end) madvise(as<std::byte>() + begin, end - begin, MADV_DONTNEED);
}

PageBuffer::~PageBuffer() {
  if (mapped_ > 0) {
    munmap(data_, mapped_);
  } else {
    std::free(data_);
  }
}

}  // namespace osprey::detail
