#include "crew.hpp"
#include "task.hpp"

namespace osprey::detail {
namespace {

/// A stage that makes watermarks would make them from records that are then replayed.
bool aligns(const JobSpec& job, std::size_t stage) {
  return job.settings.checkpoint.guarantee != Guarantee::AtLeastOnce ||
         std::ranges::any_of(job.topology.stages[stage], [&](std::size_t component) {
           return job.topology.components[component].assignsTime;
         });
}

}  // namespace

BoltTask::BoltTask(Crew& crew, std::size_t stage, std::size_t index, zmq::context_t& context)
    : Task{crew, stage, index}, inbox{context, aligns(crew.spec(), stage)} {}

void BoltTask::feed(Stage& stage) {
  using enum Control::Kind;
  Gate gate{stage, crew().spec().topology, inbox.links()};
  while (crew().checkpointed() ? !closed() : !gate.ended()) {
    tick(stage);
    std::optional<Letter> letter = inbox.take(Duration::zero(), gate);
    if (!letter) {
      stage.flush();
      const std::optional<Duration> untilTick = tick(stage);
      letter = waiting([&] { return inbox.take(untilTick, gate); });
      if (!letter) continue;
      rearm();  // nothing is waiting, so a pulse that fell due during the sleep is stale
    }
    const Envelope& envelope = letter->envelope;
    heard_ = envelope.sent;
    if (!envelope.control) {
      Feed& from = inbox.feedOf(*letter);
      gate.accept(envelope.sender, from.open(*letter));
      from.close();
    } else if (envelope.control->kind == Barrier || envelope.control->kind == Completion) {
      pass(stage, *envelope.control);
    } else {
      gate.accept(envelope.sender, *envelope.control);
      if (gate.ended()) {
        leaveIfFailed();
        stage.accept(Control{End});
      }
    }
    pulse().check();
  }
}

Timestamp BoltTask::heard() const {
  return heard_ ? now() - (std::chrono::steady_clock::now() - *heard_) : Timestamp::min();
}

}  // namespace osprey::detail
