#include "state/spill_space.hpp"

#include <boost/endian/conversion.hpp>
#include <cstring>

// After the space, a row's key is its id. Its value has the key group, a bit for each due time that
// follows, those times, and the entries. A timer's key is its domain, the table, the time and the
// id of the row.

namespace osprey::detail {
namespace {

constexpr std::uint64_t signBit = std::uint64_t{1} << 63U;
constexpr std::uint8_t firstTimerTag = 0xF0;  // above the id of every table
constexpr std::size_t timerPrefixBytes = 2;

std::string placeOfTimer(TimeDomain domain, Timestamp time, std::string_view id) {
  std::string place{static_cast<char>(firstTimerTag + static_cast<int>(domain)), id.front()};
  appendOrdered(place, time);
  return place += id;
}

/// The lowest key above all that have this prefix.
std::string endOf(std::string prefix) {
  while (prefix.back() == '\xFF') prefix.pop_back();
  prefix.back() = static_cast<char>(static_cast<std::uint8_t>(prefix.back()) + 1);
  return prefix;
}

}  // namespace

void appendOrdered(std::string& bytes, std::uint64_t number) {
  boost::endian::native_to_big_inplace(number);
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void appendOrdered(std::string& bytes, Timestamp time) {
  appendOrdered(bytes, static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ signBit);
}

Timestamp orderedTimeAt(std::string_view bytes) {
  std::uint64_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return Timestamp{Duration{boost::endian::big_to_native(number) ^ signBit}};
}

SpillSpace::SpillSpace(StateBackend& backend) : backend_{&backend} {
  Writer{space_}.writeSize(backend.newSpace());
}

void SpillSpace::write(std::string_view key, std::string_view value) {
  constexpr std::size_t maxPendingBytes = 2U << 20U;
  (key_ = space_) += key;
  pending_.add({0, key_, value});
  if (pending_.bytes() >= maxPendingBytes) flush();
}

void SpillSpace::flush() {
  if (pending_.empty()) return;
  backend_->spillStore().write(pending_);
  pending_.clear();
}

void SpillSpace::put(const StateRow& row, const DueTimes& due) {
  value_ = {static_cast<char>(row.group), static_cast<char>((due[0] ? 1 : 0) + (due[1] ? 2 : 0))};
  for (const std::optional<Timestamp>& time : due) {
    if (time) appendOrdered(value_, *time);
  }
  write(row.id, value_ += row.value);
}

std::pair<StateRow, DueTimes> SpillSpace::decode(std::string_view key,
                                                 std::string_view value) const {
  StateRow row{static_cast<std::uint8_t>(value[0]), key.substr(space_.size()), value.substr(2)};
  DueTimes due;
  for (std::size_t domain = 0; domain < due.size(); ++domain) {
    if ((static_cast<std::uint8_t>(value[1]) & (1U << domain)) == 0) continue;
    due[domain] = orderedTimeAt(row.value);
    row.value.remove_prefix(sizeof(Timestamp));
  }
  return {row, due};
}

void SpillSpace::erase(std::string_view id) { write(id, {}); }

void SpillSpace::eraseAll(std::string_view idPrefix) {
  flush();
  const std::string first = space_ + std::string{idPrefix};
  backend_->spillStore().eraseRange(first, endOf(first));
}

void SpillSpace::get(std::vector<std::string> ids, const Found& found) {
  if (ids.empty()) return;
  flush();
  for (std::string& id : ids) id.insert(0, space_);
  std::vector<std::string_view> keys(ids.begin(), ids.end());
  std::ranges::sort(keys);
  backend_->spillStore().get(keys, [&](std::string_view key, std::string_view value) {
    std::apply(found, decode(key, value));
  });
}

void SpillSpace::scan(std::string_view idPrefix, std::string_view first,
                      const std::function<bool(const StateRow&, const DueTimes&)>& visit) {
  flush();
  backend_->spillStore().scan(space_ + std::string{std::max(idPrefix, first)},
                              endOf(space_ + std::string{idPrefix}),
                              [&](std::string_view key, std::string_view value) {
                                return std::apply(visit, decode(key, value));
                              });
}

void SpillSpace::scanAll(const VisitRow& visit) {
  flush();
  backend_->spillStore().scan(space_, space_ + static_cast<char>(firstTimerTag),
                              [&](std::string_view key, std::string_view value) {
                                visit(decode(key, value).first);
                                return true;
                              });
}

std::string SpillSpace::putTimer(TimeDomain domain, Timestamp time, std::string_view id) {
  std::string place = placeOfTimer(domain, time, id);
  write(place, "t");  // an empty value would erase it
  return place;
}

void SpillSpace::eraseTimer(TimeDomain domain, Timestamp time, std::string_view id) {
  write(placeOfTimer(domain, time, id), {});
}

std::vector<std::string> SpillSpace::nextTimers(std::string& place, std::size_t count) {
  flush();
  const std::string first = space_ + place;
  const std::string end = endOf(space_ + place.substr(0, timerPrefixBytes));
  std::vector<std::string> ids;
  place.clear();
  backend_->spillStore().scan(first, end, [&](std::string_view key, std::string_view /*value*/) {
    key.remove_prefix(space_.size());
    if (ids.size() == count) {
      place = key;
      return false;
    }
    ids.emplace_back(key.substr(timerPrefixBytes + sizeof(Timestamp)));
    return true;
  });
  return ids;
}

Timestamp SpillSpace::timeOfTimer(std::string_view place) {
  return orderedTimeAt(place.substr(timerPrefixBytes));
}

}  // namespace osprey::detail
