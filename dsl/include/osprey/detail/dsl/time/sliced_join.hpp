// The fast path for a join in tumbling windows. A join allows no lateness, so a window is never
// needed after its end.
#pragma once

#include <osprey/detail/dsl/aggregators/group.hpp>
#include <osprey/detail/dsl/time/join_buffer.hpp>
#include <osprey/detail/dsl/time/open_windows.hpp>
#include <osprey/detail/dsl/time/slice_state.hpp>
#include <osprey/detail/dsl/time/slices.hpp>

namespace osprey::detail {

/// The records of one window. They collect in a `JoinBuffer`, which can be neither saved nor
/// evicted. So for a checkpoint, or when memory is short, they are folded into keyed state.
template <class K, class Left, class Right>
class JoinWindow final : private StateTable {
 public:
  using Folded = SliceState<K, CoGroup<Left, Right>>;

  /// It sets `mustFold` when memory is short.
  JoinWindow(StateStore* owner, bool* mustFold)
      : StateTable{*owner}, folded{owner, &aggregator_}, mustFold_{mustFold} {}

  void startAt(Timestamp start) { folded.startAt(start); }
  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return buffer.tableToPrefetch(); }

  [[nodiscard]] std::optional<StateUsage> close() {
    return buffer.keys() == 0 ? folded.close() : std::nullopt;
  }
  void reopen(StateUsage closed) { folded.reopen(closed); }

  void fold() {
    std::vector<Hashed<K>> keys;
    buffer.forEach(
        [&](auto entries) {
          store().trim();
          keys.clear();
          for (const auto& entry : entries) keys.emplace_back(entry.key);
          folded.fetch(keys);
        },
        [this](const K& key, const auto& lefts, const auto& rights) {
          auto& [allLefts, allRights] = folded.at(key);
          for (const Left& record : lefts) allLefts.push_back(record);
          for (const Right& record : rights) allRights.push_back(record);
        });
    buffer.clear();
  }

  /// Calls `visit(key, lefts, rights)` for each key. Call `clear` afterwards.
  template <class Visit>
  void drain(Visit visit) {
    if (folded.empty()) return buffer.forEach([](auto /*entries*/) {}, visit);
    fold();
    folded.drain([&](auto entries) {
      for (const auto& [key, both] : entries) visit(key, both.first, both.second);
    });
  }

  void clear() {
    buffer.clear();
    folded.clear();
  }

  JoinBuffer<K, Left, Right> buffer;
  Folded folded;

 private:
  [[nodiscard]] StateUsage usage() const override {
    return {buffer.keys(), sizeof *this + buffer.bytes()};
  }
  void evict(double /*fraction*/) override {
    if (buffer.keys() == 0) return;
    allEncodable<Left, Right> ? void(*mustFold_ = true) : store().warnOfUnencodableState();
  }

  CoGroup<Left, Right> aggregator_;
  bool* mustFold_;
};

/// `Send::pair(outlet, key, lefts, rights)` makes the records. `WindowOperator` describes the
/// members.
template <class K, class Send, class Left, class Right>
class SlicedJoin final : private RowLoader {
  using Contents = JoinWindow<K, Left, Right>;

 public:
  SlicedJoin(const WindowGrid& grid, const auto& /*aggregator*/, auto& open, StateStore& store)
      : outlet_{&open.outlet()}, store_{&store}, slices_{grid, &store, &mustFold_} {
    store.setLoader(Contents::Folded::table.format().table, *this);
  }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return slices_.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> /*keys*/) {
    if (mustFold_) beforeSave();
    slices_.closeEvicted(*store_);
  }

  template <class S, class T>
  bool addRecord(S side, const Hashed<K>& key, T& record, Timestamp time, Timestamp /*watermark*/) {
    Contents* const contents = slices_.at(time);
    if (contents != nullptr) contents->buffer.add(side, key, std::move(record));
    return contents != nullptr;
  }

  template <class Before>
  void advance(Timestamp watermark, Before before) {
    if (!slices_.closesBy(watermark)) return;
    for (auto index = slices_.firstFilled(); index; index = slices_.firstFilled()) {
      const Timestamp end = slices_.grid().window(*index).end;
      if (end > watermark) break;
      before(end);
      outlet_->stamp(justBefore(end));
      slices_.drainUpTo(*index, [this](const Slice& /*slice*/, Contents& contents) {
        contents.drain([this](const K& key, const auto& lefts, const auto& rights) {
          Send::pair(*outlet_, key, lefts, rights);
        });
      });
    }
    slices_.closeUpTo(watermark);
  }

  static void declare(StateSpec& spec) { Contents::Folded::table.declare(spec); }

  void beforeSave() {
    slices_.forEach([](Contents& contents) {
      if (contents.buffer.keys() > 0) contents.fold();
    });
    mustFold_ = false;
  }

  void restore(const TaskState& state) { slices_.closeUpTo(state.watermark); }

 private:
  void restore(const StateRow& row) override {
    slices_.closeEvicted(*store_);
    slices_.at(sliceStartOf(row))->folded.restore(row);
  }

  Outlet* outlet_;
  StateStore* store_;
  bool mustFold_ = false;
  Slices<Contents, StateStore*, bool*> slices_;
};

}  // namespace osprey::detail
