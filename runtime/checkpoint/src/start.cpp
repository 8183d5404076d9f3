#include "checkpoint/start.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace osprey::detail {
namespace {

template <class Read>
auto readingSavepoint(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error{fmt::format("cannot start from the savepoint: {}", error.what())};
  }
}

void fallBack(const RestoreContext& job, const std::string& damage) {
  for (const Component& component : job.topology.components) {
    if (!component.recovery.commitsAreFinal) continue;
    throw Error{fmt::format(
        "cannot resume: {}, and an older checkpoint would repeat what {} has committed. To accept "
        "that, give an older one to --from-savepoint",
        damage, component.name)};
  }
  job.warn(damage + ", so an older checkpoint is used");
}

}  // namespace

Start startFrom(const RestoreContext& job, std::optional<Checkpoint> checkpoint, bool isSavepoint) {
  using enum Checkpoint::Moment;
  if (!checkpoint) return {.states = restore(job, std::nullopt, false), .hasReadNothing = true};
  // A savepoint counts as taken from a running job, even if it is from before the first record.
  if (isSavepoint) checkpoint->moment = Running;
  const bool isInitial = checkpoint->moment == Initial;
  const bool hasCrashed = !isSavepoint && checkpoint->moment != Last;
  Start start{.path = isInitial ? "" : checkpoint->path,
              .origin = isSavepoint ? checkpoint->checksum : checkpoint->origin,
              .hasReadNothing = isInitial,
              .scratch = job.scratch};
  start.states = restore(job, std::move(checkpoint), hasCrashed);
  return start;
}

Start findStart(const RestoreContext& job, const CheckpointStore* store) {
  // Running the same command again must resume the job. So the savepoint is used only until the
  // folder has a checkpoint that descends from it.
  if (const std::string& path = job.settings.savepoint; !path.empty()) {
    Checkpoint savepoint = readingSavepoint([&] { return readCheckpoint(path); });
    const std::optional<Checkpoint> own = store == nullptr ? std::nullopt : store->newestReadable();
    if (!own || own->origin != savepoint.checksum) {
      readingSavepoint([&] { verifyRuns(savepoint); });
      if (store != nullptr && store->nextNumber() > 1) {
        job.warn(fmt::format("the job goes back to '{}', and not to the checkpoints in '{}'", path,
                             store->folder()));
      }
      return startFrom(job, std::move(savepoint), true);
    }
  }

  std::optional<Checkpoint> newest;
  if (store != nullptr && store->finished()) {
    if (newest = store->newestReadable(); newest) checkSourcesOfFinished(job, std::move(*newest));
    return {.finished = true};
  }
  if (store != nullptr) {
    newest = store->newest([&](const DamagedCheckpoint& damage) { fallBack(job, damage.what()); });
  }
  if (newest && newest->number + 1 < store->nextNumber())
    newest->moment = Checkpoint::Moment::Running;
  return startFrom(job, std::move(newest), false);
}

}  // namespace osprey::detail
