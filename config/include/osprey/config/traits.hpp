// Questions about standard types that both configuration values and records need answered.
#pragma once

#include <chrono>
#include <optional>
#include <type_traits>

namespace osprey::detail {

template <class T, template <class...> class Template>
inline constexpr bool isInstance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool isInstance<Template<Arguments...>, Template> = true;

template <class T>
concept Optional = isInstance<T, std::optional>;

template <class T>
concept AnyDuration = isInstance<T, std::chrono::duration>;

template <class T>
concept Map = requires {
  typename T::key_type;
  typename T::mapped_type;
};

/// For a `static_assert` in a branch that only a mistake reaches.
template <class...>
inline constexpr bool never = false;

}  // namespace osprey::detail
