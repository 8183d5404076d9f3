// Small things that most suites need.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <chrono>
#include <osprey/config/config.hpp>
#include <ostream>
#include <thread>
#include <vector>

using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)

/// Checks that the expression throws an `osprey::Error` whose message contains the text.
#define CHECK_REFUSED(expression, text) \
  CHECK_THROWS_WITH_AS(static_cast<void>(expression), doctest::Contains(text), osprey::Error)

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& values) {
    constexpr std::size_t mostShown = 40;
    String text = toString(values.size()) + " values:";
    for (std::size_t i = 0; i < std::min(values.size(), mostShown); ++i) {
      text += " " + toString(values[i]);
    }
    return text;
  }
};

namespace test {

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

inline osprey::Config withParallelism(std::size_t tasks) {
  return osprey::Config{}.set("osprey.parallelism", tasks);
}

/// A sanitizer makes a case many times slower, so its preset has long loops take only every so
/// many.
inline unsigned stride() {
  const char* given = std::getenv("OSPREY_STRIDE");  // NOLINT(concurrency-mt-unsafe)
  return given == nullptr ? 1 : std::stoi(given);
}

/// The test's time-out ends a wait for something that never happens.
template <class Condition>
void waitUntil(const Condition& condition) {
  while (!condition()) std::this_thread::sleep_for(1ms);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace test
