#include "route.hpp"

#include <deque>

namespace osprey::detail {
namespace {

/// One downstream task.
class Target final : public Receiver {
 public:
  Target(StageHost& host, std::size_t link, std::size_t task)
      : host_{&host}, link_{link}, task_{task} {}

  void receive(Batch& batch) override { host_->send(link_, task_, batch); }
  void receive(const Control& message) override { host_->send(link_, task_, message); }

 private:
  StageHost* host_;
  std::size_t link_;
  std::size_t task_;
};

/// Gives every batch to its first target. Any others get only watermarks and control messages.
class DirectRoute : public Route {
 public:
  DirectRoute(std::vector<Target> reached, const RecordType& type)
      : targets{std::move(reached)}, spare{type} {}

  void receive(Batch& batch) final { distribute(batch); }

  virtual void distribute(Batch& batch) {
    for (Target& target : std::span{targets}.subspan(1)) sendRows(batch, 0, 0, target);
    targets.front().receive(batch);
  }

  void flush(Flush /*what*/) override {}

  void receive(const Control& message) final {
    flush(Flush::All);
    for (Target& target : targets) target.receive(message);
  }

 protected:
  void sendRows(Batch& batch, std::size_t begin, std::size_t end, Target& target) {
    spare.takeRows(batch, begin, end);
    if (!spare.empty()) target.receive(spare);
  }

  std::vector<Target> targets;
  Batch spare;
};

class BroadcastRoute final : public DirectRoute {
 public:
  using DirectRoute::DirectRoute;

  void distribute(Batch& batch) override {
    for (Target& target : std::span{targets}.subspan(1)) {
      spare.copyFrom(batch);
      target.receive(spare);
    }
    targets.front().receive(batch);
  }
};

/// Cuts each batch into a slice for each target, so that even one batch of slow work is shared.
class ShuffleRoute final : public DirectRoute {
 public:
  ShuffleRoute(std::vector<Target> reached, const RecordType& type, std::size_t sender)
      : DirectRoute{std::move(reached), type}, turn_{sender} {}

  void distribute(Batch& batch) override {
    const std::size_t share = batch.size() / targets.size();
    const std::size_t leftOver = batch.size() % targets.size();
    std::size_t begin = 0;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const std::size_t end = begin + share + (i < leftOver ? 1 : 0);
      sendRows(batch, begin, end, targets[(turn_ + i) % targets.size()]);
      begin = end;
    }
    turn_ += leftOver;
  }

 private:
  std::size_t turn_;  // the target of the next record that is left over
};

/// Partitions records by key, and buffers a batch for each target.
class KeyRoute final : public DirectRoute {
 public:
  KeyRoute(std::vector<Target> reached, const RecordType& type, const Key& key, BatchLimits limits,
           BatchFeatures features, FlushFlag& flushFlag)
      : DirectRoute{std::move(reached), type}, partitioner_{key.partitioner()} {
    // With many targets the batches get smaller, so that the total stays within `mostHeld` full
    // batches.
    constexpr std::size_t mostHeld = 16;
    for (std::size_t* limit : {&limits.records, &limits.bytes}) {
      *limit = std::clamp<std::size_t>(*limit * mostHeld / targets.size(), 1, *limit);
    }
    for (Target& target : targets)
      byTask_.push_back(&outlets_.emplace_back(type, limits, features, flushFlag, target));
  }

  void distribute(Batch& batch) override {
    for (Outlet& outlet : outlets_) outlet.enterSplit(batch.split);
    partitioner_->partition(batch, byTask_);
    if (batch.marks.empty()) return;
    for (Outlet& outlet : outlets_) outlet.advance(batch.marks.back().watermark);
  }

  void flush(Flush what) override {
    for (Outlet& outlet : outlets_) {
      if (what == Flush::All || outlet.holdsRecords()) outlet.flush();
    }
  }

 private:
  std::unique_ptr<Partitioner> partitioner_;
  std::deque<Outlet> outlets_;
  std::vector<Outlet*> byTask_;
};

}  // namespace

std::unique_ptr<Route> makeRoute(const Topology& topology, std::size_t link, std::size_t task,
                                 BatchLimits limits, StageHost& host) {
  const Link& plan = topology.links[link];
  const RecordType& type = *topology.components[plan.from].outputs[plan.output];
  std::vector<Target> targets;
  for (std::size_t target = 0; target < topology.components[plan.to].parallelism; ++target) {
    if (plan.reaches(task, target)) targets.emplace_back(host, link, target);
  }
  switch (targets.size() == 1 ? Grouping::Forward : plan.grouping) {
    case Grouping::Shuffle:
      return std::make_unique<ShuffleRoute>(std::move(targets), type, task);
    case Grouping::Key:
      return std::make_unique<KeyRoute>(std::move(targets), type, *plan.key, limits,
                                        topology.components[plan.from].features, host.flushFlag());
    case Grouping::Broadcast:
      return std::make_unique<BroadcastRoute>(std::move(targets), type);
    case Grouping::Forward:
    case Grouping::Global:
      break;
  }
  return std::make_unique<DirectRoute>(std::move(targets), type);
}

}  // namespace osprey::detail
