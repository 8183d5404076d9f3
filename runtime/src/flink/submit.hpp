// Hands a job to a cluster, once it is clear that the cluster can run it.
#pragma once

#include <osprey/runtime/engine.hpp>

#include "flink/cluster.hpp"

namespace osprey::detail::flink {

struct Submission {
  /// Empty if the checkpoint folder says that the job has finished.
  std::string id{};
  /// The checkpoint or savepoint that it starts from, if any.
  std::string from{};
};

/// Throws `Error`, with the cause, if the job has not been submitted.
Submission submit(Cluster& cluster, const JobSpec& job, std::uint64_t run);

}  // namespace osprey::detail::flink
