// Codecs for the calendar types of std::chrono, whose members are private.
#pragma once

#include <chrono>
#include <osprey/detail/dsl/records/compare.hpp>

namespace osprey {
namespace detail {

template <class T>
concept CalendarField = std::same_as<T, std::chrono::year> || std::same_as<T, std::chrono::month> ||
                        std::same_as<T, std::chrono::day> || std::same_as<T, std::chrono::weekday>;

template <class T>
concept CalendarDate =
    std::same_as<T, std::chrono::year_month> || std::same_as<T, std::chrono::year_month_day>;

inline int numberOf(std::chrono::year year) { return int{year}; }
inline unsigned numberOf(std::chrono::month month) { return unsigned{month}; }
inline unsigned numberOf(std::chrono::day day) { return unsigned{day}; }
inline unsigned numberOf(std::chrono::weekday weekday) { return weekday.iso_encoding(); }

template <>
inline constexpr bool isKeyByItsBytes<std::chrono::year_month_day> = true;

}  // namespace detail

template <detail::CalendarField T>
struct Codec<T> {
  static void encode(T field, Writer& writer) { writer.write(detail::numberOf(field)); }
  static T decode(Reader& reader) { return T{reader.read<decltype(detail::numberOf(T{}))>()}; }
};

template <>
struct Codec<std::chrono::year_month> {
  static void encode(std::chrono::year_month date, Writer& writer);
  static std::chrono::year_month decode(Reader& reader);
};

template <>
struct Codec<std::chrono::year_month_day> {
  static void encode(std::chrono::year_month_day date, Writer& writer);
  static std::chrono::year_month_day decode(Reader& reader);
};

}  // namespace osprey
