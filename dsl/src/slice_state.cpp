#include <osprey/detail/dsl/time/slice_state.hpp>

namespace osprey::detail {

std::string sliceNamespace(Timestamp start, std::uint64_t segment) {
  std::string bytes;
  Writer writer{bytes};
  writer.write(start);
  if (segment > 0) writer.writeSize(segment);
  return bytes;
}

Timestamp sliceStartOf(const StateRow& row) { return Reader{row.nameSpace()}.read<Timestamp>(); }

std::uint64_t sliceSegmentOf(const StateRow& row) {
  Reader rest{row.nameSpace().substr(sizeof(Timestamp))};
  return rest.remaining() == 0 ? 0 : rest.readSize();
}

}  // namespace osprey::detail
