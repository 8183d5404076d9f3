// `migrateState`: converts saved state from an earlier type.
#pragma once

#include <osprey/detail/dsl/callables.hpp>
#include <osprey/detail/dsl/records/form.hpp>
#include <osprey/dsl/stream.hpp>

namespace osprey::detail {

template <class F, class Old>
concept Migrates = std::is_copy_constructible_v<F> && std::is_invocable_v<F&, Old&&> &&
                   !std::is_void_v<std::invoke_result_t<F&, Old&&>>;

template <class F, class Old>
using Migrated = std::remove_cvref_t<std::invoke_result_t<F&, Old&&>>;

template <class Handle>
template <class Old, class F>
Handle OperatorHandle<Handle>::migrateState(F convert) const {
  if constexpr (!Migrates<F, Old>) {
    static_assert(never<F>,
                  "osprey: migrateState<Old> needs a callable that can be copied, takes the old "
                  "state and returns the new one: State(Old)");
  } else if constexpr (checkEncodable<Old>() && checkEncodable<Migrated<F, Old>>()) {
    Access::port(self()).node().stateMigrations.push_back(
        {&formOf<Old>(), &formOf<Migrated<F, Old>>(),
         [function = std::move(convert)](Reader& saved, Writer& now) mutable {
           now.write(std::invoke(function, saved.read<Old>()));
         }});
  }
  return self();
}

}  // namespace osprey::detail
