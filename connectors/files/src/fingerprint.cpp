#include "files/fingerprint.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <osprey/core/bytes.hpp>
#include <osprey/detail/core/descriptor.hpp>
#include <utility>

namespace osprey::detail {

std::optional<std::uint64_t> fingerprintOf(const std::string& path, std::uint64_t size,
                                           std::uint64_t samplePages) {
  constexpr std::uint64_t page = fingerprintPage;
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file) return std::nullopt;
  std::string sample(std::min(size, samplePages * page), '\0');
  for (std::uint64_t sampleIndex = 0; sampleIndex * page < sample.size(); ++sampleIndex) {
    const std::uint64_t bytes = std::min(page, sample.size() - (sampleIndex * page));
    const std::uint64_t offset =
        (sampleIndex * page) + ((size - sample.size()) * sampleIndex / (samplePages - 1));
    const ssize_t count =
        pread(file.get(), &sample[sampleIndex * page], bytes, static_cast<off_t>(offset));
    if (std::cmp_not_equal(count, bytes)) return std::nullopt;
  }
  return hashBytes(sample);
}

}  // namespace osprey::detail
