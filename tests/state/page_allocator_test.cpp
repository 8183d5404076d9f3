// Blocks on both sides of the size from which they are on huge pages.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <osprey/detail/state/page_buffer.hpp>
#include <span>
#include <string>

namespace page_allocator_test {

using namespace osprey::detail;

constexpr std::size_t hugePage = 2U << 20U;

bool isMapped(char* address) {
  unsigned char isResident = 0;
  char* const page = address - (reinterpret_cast<std::uintptr_t>(address) % getpagesize());
  return mincore(page, 1, &isResident) == 0;
}

TEST_CASE("a vector keeps its elements and their alignment as it grows onto huge pages") {
  struct alignas(256) Element {
    std::string text;
  };
  constexpr std::size_t count = 3 * hugePage / sizeof(Element);
  PageVector<Element> elements;
  std::size_t misaligned = 0;
  for (std::size_t index = 0; index < count; ++index) {
    elements.push_back({std::to_string(index)});
    misaligned += reinterpret_cast<std::uintptr_t>(elements.data()) % alignof(Element);
  }
  CHECK(misaligned == 0);
  std::size_t intact = 0;
  while (intact < count && elements[intact].text == std::to_string(intact)) ++intact;
  CHECK(intact == count);
}

TEST_CASE("a large block goes back to the system up to its last byte") {
  for (const std::size_t bytes : {hugePage, hugePage + 1, (3 * hugePage) - 1}) {
    char* const block = static_cast<char*>(allocateBlock(bytes, 1));
    CHECK(isMapped(block + bytes - 1));
    freeBlock(block, bytes);
    const bool isLeft = isMapped(block) || isMapped(block + bytes - 1);
    CHECK_FALSE(isLeft);
  }
}

TEST_CASE("a huge page in use counts in full, and other memory by the byte") {
  CHECK(residentBytes(hugePage - 1, 100) == 100);
  CHECK(residentBytes(4 * hugePage, 0) == 0);
  CHECK(residentBytes(4 * hugePage, hugePage) == hugePage);
  CHECK(residentBytes(4 * hugePage, hugePage + 1) == 2 * hugePage);
  CHECK(residentBytes(hugePage + 500, hugePage + 100) == hugePage + 100);
}

TEST_CASE("a buffer releases only the huge pages that lie within the range") {
  constexpr std::size_t bytes = (4 * hugePage) + 100;
  const PageBuffer buffer{bytes, 1};
  const std::span contents{buffer.as<char>(), bytes};
  std::ranges::fill(contents, 'x');

  buffer.release(1, (3 * hugePage) - 1);
  CHECK(std::ranges::count(contents.subspan(hugePage, hugePage), 0) == hugePage);
  CHECK(std::ranges::count(contents, 'x') == bytes - hugePage);

  buffer.release(3 * hugePage);
  CHECK(std::ranges::count(contents, 'x') == 2 * hugePage);
}

}  // namespace page_allocator_test
