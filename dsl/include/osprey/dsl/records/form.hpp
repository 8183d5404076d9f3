// Describes how an encodable type is encoded. It makes only constants, so it compiles quickly.
#pragma once

#include <osprey/dsl/records/shape.hpp>
#include <osprey/runtime/type_form.hpp>
#include <typeinfo>

namespace osprey::detail {

/// As a person would write it, without namespaces or default arguments: `map<string, int>`.
std::string readableName(const std::type_info& type);

template <class T>
std::string typeName() {
  return readableName(typeid(T));
}

template <class T>
concept HasCodec = requires(const T& value, Writer& writer, Reader& reader) {
  Codec<T>::encode(value, writer);
  { Codec<T>::decode(reader) } -> std::same_as<T>;
};

template <class T>
const TypeForm& formOf();

template <class T, class... Parts>
consteval auto formsOf(TypeList<Parts...> /*parts*/) {
  std::array<TypeForm::Part, sizeof...(Parts)> forms{
      TypeForm::Part{formOf<std::remove_const_t<Parts>>}...};
  if constexpr (HasFields<T>) {
    auto form = forms.begin();
    withFields<T>([&](auto... fields) { (((form++)->field = fields.name), ...); });
  }
  return forms;
}

template <class T>
inline constexpr auto partForms = formsOf<T>(partsOf<T>());

template <class T>
consteval TypeForm describeForm() {
  constexpr Shape shape = shapeOf<T>;
  // clang-format off
  if constexpr (HasCodec<T>) return {.word = "codec", .name = typeName<T>};
  else if constexpr (std::same_as<T, bool>) return {"bool"};
  else if constexpr (std::same_as<T, char>) return {"char"};
  else if constexpr (shape == Shape::Number) return {std::floating_point<T> ? "f" : std::is_signed_v<T> ? "i" : "u", {}, {8 * sizeof(T)}};
  else if constexpr (shape == Shape::Enum) return {"enum", {}, {8 * sizeof(T)}};
  else if constexpr (shape == Shape::Text) return {"string"};
  else if constexpr (shape == Shape::Duration) return {"duration", partForms<T>, {T::period::num, T::period::den}};
  else if constexpr (shape == Shape::TimePoint) return {"time", partForms<T>, {T::period::num, T::period::den}};
  else if constexpr (shape == Shape::Optional) return {"optional", partForms<T>};
  else if constexpr (shape == Shape::Variant) return {"variant", partForms<T>};
  else if constexpr (shape == Shape::Container) return {"list", partForms<T>};
  else if constexpr (std::is_array_v<T>) return {"array", partForms<T>, {std::extent_v<T>}};
  else if constexpr (shape == Shape::Array) return {"array", partForms<T>, {std::tuple_size_v<T>}};
  else return {HasFields<T> ? "struct" : "tuple", partForms<T>};
  // clang-format on
}

template <class T>
const TypeForm& formOf() {
  static constexpr TypeForm form = describeForm<T>();
  return form;
}

/// Of values that are written one after another, as a tuple's are.
template <class... Values>
const TypeForm& formOfAll() {
  if constexpr (sizeof...(Values) == 1) {
    return formOf<Values...>();
  } else {
    static constexpr auto parts = formsOf<void>(TypeList<Values...>{});
    static constexpr TypeForm form{"tuple", parts};
    return form;
  }
}

}  // namespace osprey::detail
