// A record with every kind of value, for the round trips and the fuzz targets.
#pragma once

#include <osprey/osprey.hpp>
#include <set>

namespace test {

enum class Colour : std::int8_t { Red = -1, Null, DeepBlue };
OSPREY_ENUM(Colour, Red, Null, DeepBlue);

struct Tree {
  std::string label;
  std::vector<Tree> branches;
};
OSPREY_FIELDS(Tree, label, branches);

struct Reading {
  float level = 0;
  std::uint8_t channel = 0;
};
OSPREY_FIELDS(Reading, level, channel);

struct Specimen {
  std::string text;
  std::int64_t whole = 0;
  double real = 0;
  osprey::Timestamp time;
  std::optional<std::string> note;
  std::optional<std::uint64_t> count;
  std::optional<bool> flag;
  std::optional<Colour> colour;
  std::optional<osprey::Duration> span;
  std::optional<Reading> reading;
  std::optional<std::map<std::string, std::vector<double>>> series;
  std::optional<std::variant<int, std::string>> either;
  std::optional<std::vector<Tree>> trees;
};
OSPREY_FIELDS(Specimen, text, whole, real, time, note, count, flag, colour, span, reading, series,
              either, trees);

/// Equal if the values are, down to the sign of a zero. All NaNs are written alike.
template <class T>
std::string imageOf(const T& value) {
  std::string bytes;
  osprey::Writer{bytes, osprey::Writer::Form::Canonical}.write(value);
  osprey::detail::appendLine(bytes, value);
  return bytes;
}

}  // namespace test
