// The spout of `subscribe`.
#include <osprey/detail/core/kept_connections.hpp>

#include "streams/subscription.hpp"

namespace osprey::detail {

void RefreshSignal::requestRefresh() {
  const std::scoped_lock lock{mutex_};
  for (const RegistryWatcher* watcher : watchers_) watcher->requestRefresh();
}

void RefreshSignal::add(const RegistryWatcher& watcher) {
  const std::scoped_lock lock{mutex_};
  watchers_.insert(&watcher);
}

void RefreshSignal::remove(const RegistryWatcher& watcher) {
  const std::scoped_lock lock{mutex_};
  watchers_.erase(&watcher);
}

void requestRefresh(RefreshSignal& refreshSignal) { refreshSignal.requestRefresh(); }

SubscribeOptions subscribeOptions(std::string stream) {
  return {.stream = std::move(stream), .refreshSignal = std::make_shared<RefreshSignal>()};
}

void AnySubscriber::configure(Configurer& configurer) {
  streams::declareStream(configurer, options_.stream, *type_, false);
  missed_ = configurer.counter("stream_records_missed_total",
                               "Records that a publisher had, and its subscriber did not get");
  configurer.kind("SubscribeProducer")
      .promises(Guarantee::AtMostOnce, "a named stream cannot be read again")
      .keepsConnection()
      .single("it reads its publishers in turn; call shuffle() to spread what follows");
  if (options_.ends == 0) configurer.endless();
  // The program calls `refresh` in the launcher, so the task must run there.
  if (readDiscoverySettings(configurer.config()).mode == DiscoveryMode::Demand)
    configurer.inLauncher();
  configurer.assignsEventTime();
}

void AnySubscriber::setup(const TaskContext& task) {
  const Counter missed =
      *missed_;  // NOLINT(bugprone-unchecked-optional-access): `configure` has set it
  kept_ = &keptConnectionsOf(task);
  subscription_ = kept_->take<streams::Subscription>(connectionKey());
  if (subscription_) return subscription_->passTo(*type_, task, missed, state);
  subscription_ = std::make_shared<streams::Subscription>(options_, *type_, task, missed, state);
}

std::string AnySubscriber::connectionKey() const {
  return fmt::format("subscribe {:?} {} {}", options_.stream, toText(type_->form()), options_.ends);
}

int AnySubscriber::waitOn() const { return subscription_->waitOn(); }

void AnySubscriber::drain() { subscription_->drain(); }

void AnySubscriber::teardown() {
  kept_->leave(connectionKey(), std::exchange(subscription_, nullptr));
}

Poll AnySubscriber::read(Outlet& outlet, TakeRecord take) {
  return subscription_->next(outlet, take);
}

}  // namespace osprey::detail
