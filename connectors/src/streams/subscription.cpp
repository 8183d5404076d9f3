#include "streams/subscription.hpp"

#include <sys/epoll.h>

#include <osprey/config/text.hpp>
#include <osprey/runtime/log.hpp>

namespace osprey::detail::streams {
namespace {

/// How long a stopping job waits for a publisher to say anything.
constexpr std::chrono::seconds drainPatience{2};

void addTo(const Descriptor& epoll, int descriptor) {
  epoll_event readable{.events = EPOLLIN, .data = {}};
  if (epoll_ctl(epoll.get(), EPOLL_CTL_ADD, descriptor, &readable) != 0)
    throw Error{"cannot watch a socket: " + lastError().message()};
}

// As a `Collector` numbers them.
Control opening(std::uint64_t split) { return {Control::Kind::SplitOpened, split + 1}; }
Control ending(std::uint64_t split) { return {Control::Kind::SplitEnded, split + 1}; }

}  // namespace

Subscription::Subscription(const SubscribeOptions& options, const RecordType& type,
                           const TaskContext& task, Counter missed,
                           std::vector<std::uint64_t>& splits)
    : options_{&options},
      type_{&type},
      task_{&task},
      settings_{StreamSettings::of(task.config())},
      missedInAll_{std::move(missed)},
      splits_{&splits},
      splitsOfLastRun_{splits},
      readiness_{epoll_create1(EPOLL_CLOEXEC)},
      lookout_{settings_.discovery, [this](Registry& registry) { look(registry); }} {
  addTo(readiness_, sighted_.descriptor());
  options.bell->add(lookout_);
}

Subscription::~Subscription() {
  options_->bell->remove(lookout_);
  if (missed_ > 0) warn(fmt::format("{} missed {} records in all", task_->name(), missed_));
}

Poll Subscription::next(Outlet& outlet, TakeRecord take) {
  follow(outlet);
  bool any = false;
  for (auto line = lines_.begin(); line != lines_.end();) {
    const bool received = line->receive(message_);
    any |= received;
    if (received ? read(*line, outlet, take) : keepsWaitingFor(*line)) {
      ++line;
    } else {
      forget(*line, outlet);
      line = lines_.erase(line);
    }
  }
  announce(outlet);
  if (!drainEnd_ && options_->ends > 0 && ends_ >= options_->ends) drain();
  if (drainEnd_) {
    const auto now = std::chrono::steady_clock::now();
    if (any) drainEnd_ = now + drainPatience;
    if (lines_.empty() || now > *drainEnd_) return Poll::Done;
  }
  // The looks also wake this task, which so notices what is overdue.
  lookout_.insist(drainEnd_ || lacksPublisher());
  return any ? Poll::More : Poll::Idle;
}

void Subscription::drain() {
  drainEnd_ = std::chrono::steady_clock::now() + drainPatience;
  for (Line& line : lines_) line.leave();
}

void Subscription::look(Registry& registry) {
  std::vector<Sighting> found = Directory{registry, options_->stream}.publishers();
  const std::scoped_lock lock{mutex_};
  sightings_ = std::move(found);
  sighted_.set();
}

void Subscription::follow(Outlet& outlet) {
  {
    const std::scoped_lock lock{mutex_};
    if (!sightings_) return;
    known_ = std::move(*sightings_);
    sightings_.reset();
    sighted_.reset();
  }
  if (drainEnd_) return;
  for (Line& line : lines_) line.listed = false;
  std::set<std::string> passedOver;
  std::vector<std::string> refusals;
  for (const auto& [publisher, disabled] : known_) {
    const auto line = std::ranges::find(lines_, publisher.instance,
                                        [](const Line& each) { return each.publisher().instance; });
    if (line != lines_.end()) {
      line->listed = !disabled;
      if (disabled) line->leave();
    } else if (passedOver_.contains(publisher.instance)) {
      passedOver.insert(publisher.instance);
    } else if (!disabled) {
      try {
        connect(publisher, outlet);
      } catch (const Error& error) {
        passedOver.insert(publisher.instance);
        refusals.push_back(fmt::format("{} is refused as a publisher of '{}': {}",
                                       publisher.fullName(), options_->stream, error.what()));
      }
    }
  }
  passedOver_ = std::move(passedOver);
  // Once it has had a publisher that fits, the fault is the newcomer's.
  if (!refusals.empty() && !hasAccepted_) throw Error{refusals.front()};
  std::ranges::for_each(refusals, warn);
}

void Subscription::connect(const Listing& publisher, Outlet& outlet) {
  const Line& line = lines_.emplace_back(context_, publisher, *type_, settings_);
  hasAccepted_ = true;
  addTo(readiness_, line.descriptor());
  frontier_.open(line.split());
  splits_->push_back(line.split());
  outlet.announce(opening(line.split()));
  outlet.announce({Control::Kind::SplitEnded, wholeInput});
  for (const std::uint64_t split : std::exchange(splitsOfLastRun_, {})) {
    std::erase(*splits_, split);
    outlet.announce(ending(split));
  }
}

bool Subscription::read(Line& line, Outlet& outlet, TakeRecord take) {
  constexpr std::size_t deepestNesting = 1024;
  Reader reader{message_.to_string_view(), deepestNesting};
  const auto header = reader.read<Header>();
  const std::uint64_t had = line.count.value_or(header.before);
  if (header.before > had) noteMissed(line, header.before - had);
  line.count = std::max(had, header.before);
  line.overdue = false;
  line.idle = header.idle && reader.remaining() == 0;
  frontier_.advance(line.split(), header.watermark);
  frontier_.setIdle(line.split(), line.idle);
  announce(outlet);
  // A line that has just connected again may be offered what it has had.
  if (header.before >= had) readRecords(line, reader, outlet, take);
  line.acknowledge(header.serial);
  if (header.kind == Header::Kind::End) {
    ++ends_;
    passedOver_.insert(line.publisher().instance);
  }
  return header.kind == Header::Kind::Flow;
}

void Subscription::readRecords(Line& line, Reader& reader, Outlet& outlet, TakeRecord take) {
  if (reader.remaining() > 0) outlet.enterSplit(line.split() + 1);
  const Timestamp ceiling = frontier_.ceilingFor(line.split());
  Timestamp watermark = Timestamp::min();
  std::uint64_t records = 0;
  while (reader.remaining() > 0) {
    watermark = reader.read<Timestamp>();
    outlet.advance(std::min(watermark, ceiling));
    for (std::uint64_t left = reader.readSize(); left > 0; --left, ++records) {
      outlet.stamp(reader.read<Timestamp>());
      take(reader, outlet);
    }
  }
  line.count = line.count.value_or(0) + records;
  frontier_.advance(line.split(), watermark);
}

void Subscription::noteMissed(const Line& line, std::uint64_t records) {
  if (missed_ == 0) {
    warn(fmt::format("{} has missed records from {}, since it fell behind or lost its connection",
                     task_->name(), line.publisher().fullName()));
  }
  missed_ += records;
  missedInAll_.add(records);
}

/// A line outlasts its listing, so that a publisher that loses only the registry loses no records.
bool Subscription::keepsWaitingFor(Line& line) {
  if (line.connected()) return true;
  if (!line.listed || line.leaves) return false;
  if (line.downFor(settings_.discovery.timeout) && !std::exchange(line.overdue, true)) {
    const Listing& publisher = line.publisher();
    warn(fmt::format("{} has had no answer from {} at {} port {} for {}{}", task_->name(),
                     publisher.fullName(), publisher.address, publisher.port,
                     formatDuration(settings_.discovery.timeout),
                     publisher.publicKey.empty() ? "" : ": see whether it trusts this job's key"));
    frontier_.setIdle(line.split(), true);
  }
  return true;
}

void Subscription::forget(const Line& line, Outlet& outlet) {
  epoll_ctl(readiness_.get(), EPOLL_CTL_DEL, line.descriptor(), nullptr);
  if (line.listed) lookout_.lookAgain();
  frontier_.end(line.split());
  std::erase(*splits_, line.split());
  outlet.announce(ending(line.split()));
}

void Subscription::announce(Outlet& outlet) {
  outlet.advance(frontier_.watermark());
  const bool idle = !lines_.empty() && std::ranges::all_of(lines_, &Line::idle);
  if (std::exchange(idle_, idle) != idle)
    outlet.announce({idle ? Control::Kind::Idle : Control::Kind::Active});
}

bool Subscription::lacksPublisher() const {
  const bool onDemand = settings_.discovery.mode == DiscoveryMode::Demand;
  const auto isWanted = [&](const Sighting& each) {
    return (onDemand || !each.disabled) && !passedOver_.contains(each.publisher.instance);
  };
  return (onDemand && lines_.empty()) || !std::ranges::all_of(lines_, &Line::connected) ||
         std::ranges::count_if(known_, isWanted) > std::ranges::count_if(lines_, &Line::listed);
}

}  // namespace osprey::detail::streams
