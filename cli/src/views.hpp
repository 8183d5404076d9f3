// Formats the JSON from a job or a checkpoint folder as text for the terminal.
#pragma once

#include "formatting.hpp"

namespace osprey::cli {

std::string formatJobs(const Json& jobs);
/// `byTask` gives each task a line. `busiestFirst` sorts the lines.
std::string formatStatus(const Json& status, bool byTask, bool busiestFirst);
std::string formatInspection(const Json& inspection);

}  // namespace osprey::cli
