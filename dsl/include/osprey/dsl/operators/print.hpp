// `print`: a line on stdout for each record.
#pragma once

#include <osprey/dsl/operators/to.hpp>
#include <osprey/dsl/records/format.hpp>

namespace osprey {
namespace detail {

/// In one piece, so that the lines of several tasks do not mix. Throws `Error` if it cannot.
void writeToStdout(std::string_view text);

template <class T>
class PrintSink {
 public:
  void write(const T& record) {
    appendLine(lines_, record);
    if (lines_.size() >= mostBytes) flush();
  }

  void flush() {
    writeToStdout(lines_);
    lines_.clear();
  }

 private:
  static constexpr std::size_t mostBytes = 1U << 16U;
  std::string lines_;
};

}  // namespace detail

template <class T>
StreamConsumer StreamProducer<T>::print() const {
  if constexpr (detail::isPrintable<T>) {
    return StreamConsumer{detail::addLoneSink<T>(port_, "PrintProducer", detail::PrintSink<T>{})};
  } else {
    static_assert(detail::never<T>,
                  "osprey: print cannot look inside this record or a part of it: give that type "
                  "an operator<<, or name its fields with OSPREY_FIELDS");
    return StreamConsumer{port_};
  }
}

}  // namespace osprey
