// A registry for one machine. Each text is a file, and the file of an ephemeral text is locked.
#pragma once

#include <osprey/detail/discovery/registry.hpp>

namespace osprey::detail {

/// The folder is made when something is first written.
std::unique_ptr<Registry> openFolderRegistry(const std::string& folder);
/// Opens the one in the `RunDirectory`, which only this user can read or change.
std::unique_ptr<Registry> openDefaultRegistry();

}  // namespace osprey::detail
