// Points and spans of time, as records and operators see them.
#pragma once

#include <chrono>

namespace osprey {

using Duration = std::chrono::nanoseconds;
using Timestamp = std::chrono::sys_time<Duration>;

}  // namespace osprey
