// Shell completion. The scripts only ask the command, so they never go out of date.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace osprey::cli {

/// The first argument with which a script asks.
inline constexpr std::string_view completionRequest = "__complete";

/// Throws `UsageError` for a shell that it has none for.
std::string completionScript(const std::string& shell);

/// What the last word could be. Nothing if that is a path, which the shell completes better.
std::optional<std::vector<std::string>> candidatesFor(std::span<const std::string> words);

}  // namespace osprey::cli
