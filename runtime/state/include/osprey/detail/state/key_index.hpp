// The untyped part of a hash table, which finds the id of an entry by its hash.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <osprey/detail/state/page_buffer.hpp>

namespace osprey::detail {

/// Uses open addressing, with buckets of half a cache line. A bucket has six entries, and keeps
/// seven bits of each entry's hash as a tag. All six tags are compared at once, so a lookup seldom
/// mispredicts a branch.
class KeyIndex {
 public:
  using Id = std::uint32_t;
  static constexpr Id none = ~Id{0};
  static constexpr std::size_t leastCapacity = 4;

  /// For up to `capacity` entries, which is a power of two. Throws `Error` if that is too many.
  explicit KeyIndex(std::size_t capacity);

  /// Returns the first entry that has this hash's tag and for which `matches(id)` is true, or
  /// `none`.
  template <class Matches>
  [[nodiscard]] Id find(std::uint64_t hash, Matches matches) const {
    for (std::size_t at = homeOf(hash), left = lastBucket_;; at = (at + 1) & lastBucket_, --left) {
      const Bucket& bucket = buckets()[at];
      for (std::uint64_t found = bucket.match(tagOf(hash)); found != 0; found &= found - 1) {
        const Id id = bucket.ids[slotOf(found)];
        if (matches(id)) [[likely]] {
          return id;
        }
      }
      if (bucket.overflows == 0 || left == 0) return none;
    }
  }

  void prefetch(std::uint64_t hash) const { prefetchLine(buckets() + homeOf(hash)); }

  /// For prefetching: the id that `find` would try first, if that is in the hash's home bucket.
  /// Otherwise the result is an arbitrary number.
  [[nodiscard, gnu::always_inline]] Id guess(std::uint64_t hash) const {
    const Bucket& bucket = buckets()[homeOf(hash)];
    return bucket.ids[slotOf(bucket.match(tagOf(hash)) | lastSlot)];
  }

  void insert(std::uint64_t hash, Id id) {
    for (std::size_t at = homeOf(hash);; at = (at + 1) & lastBucket_) {
      Bucket& bucket = buckets()[at];
      if (const std::uint64_t free = bucket.match(0); free != 0) {
        bucket.tags[slotOf(free)] = tagOf(hash);
        bucket.ids[slotOf(free)] = id;
        return;
      }
      if (bucket.overflows < maxOverflows) ++bucket.overflows;
    }
  }

  // These two need the entry to be in the index.
  void erase(std::uint64_t hash, Id id);
  void renumber(std::uint64_t hash, Id from, Id to);

  void clear();
  [[nodiscard]] std::size_t bytes() const { return (lastBucket_ + 1) * sizeof(Bucket); }

 private:
  static constexpr std::size_t slotsPerBucket = 6;
  static constexpr std::uint64_t lowBits = 0x0000'0101'0101'0101;  // of each tag
  static constexpr std::uint64_t lastSlot = std::uint64_t{0x80} << (8 * (slotsPerBucket - 1));
  static constexpr std::uint16_t maxOverflows = 0xFFFF;  // a count that reaches this stays there

  struct alignas(32) Bucket {
    std::array<std::uint8_t, slotsPerBucket> tags;  // 0 for a free slot
    std::uint16_t overflows;                        // how many entries were put in later buckets
    std::array<Id, slotsPerBucket> ids;

    /// Returns a mask with the top bit set in the byte of each slot that has this tag. Rarely, it
    /// also has the bit of an occupied slot that follows a true match.
    [[nodiscard]] std::uint64_t match(std::uint8_t tag) const {
      std::uint64_t bytes = 0;
      __builtin_memcpy(&bytes, this, sizeof bytes);
      bytes ^= lowBits * tag;
      return (bytes - lowBits) & ~bytes & (lowBits << 7U);
    }
  };

  static std::uint8_t tagOf(std::uint64_t hash) {
    return static_cast<std::uint8_t>((hash >> 56U) | 0x80U);
  }
  static std::size_t slotOf(std::uint64_t found) { return std::countr_zero(found) / 8U; }
  [[nodiscard]] std::size_t homeOf(std::uint64_t hash) const { return (hash >> 8U) & lastBucket_; }
  [[nodiscard]] Bucket* buckets() const { return pages_.as<Bucket>(); }
  /// Returns the bucket that holds the entry, and the entry's slot in that bucket.
  [[nodiscard]] std::pair<std::size_t, std::size_t> locate(std::uint64_t hash, Id id) const;

  std::size_t lastBucket_;
  PageBuffer pages_;
};

}  // namespace osprey::detail
