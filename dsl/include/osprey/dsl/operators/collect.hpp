// `collect`: keeps the records, for the program to read when the job has ended.
#pragma once

#include <mutex>
#include <osprey/dsl/operators/to.hpp>

namespace osprey {
namespace detail {

template <class T>
struct Collection {
  std::mutex mutex;
  std::vector<T> records;
  std::size_t tasksEnded = 0;
  bool whole = false;
};

/// Gathers one task's records with no lock, and adds them to the rest at the end.
template <class T>
class CollectSink {
 public:
  explicit CollectSink(std::shared_ptr<Collection<T>> all) : all_{std::move(all)} {}
  /// Tasks copy the sink before it has records, which may be of a type that cannot be copied.
  CollectSink(const CollectSink& other) : all_{other.all_} {}
  CollectSink(CollectSink&&) noexcept = default;

  void setup(const TaskContext& task) { tasks_ = task.parallelism(); }
  void write(T&& record) { own_.push_back(std::move(record)); }

  void finish() {
    const std::scoped_lock lock{all_->mutex};
    if (all_->records.empty()) all_->records.swap(own_);
    for (auto&& record : own_) all_->records.push_back(std::move(record));
    all_->whole = ++all_->tasksEnded == tasks_;
  }

 private:
  std::shared_ptr<Collection<T>> all_;
  std::vector<T> own_;
  std::size_t tasks_ = 0;
};

}  // namespace detail

/// A handle. Its copies share one vector, which outlives the environment.
template <class T>
class Collected : public detail::Tunable<Collected<T>> {
 public:
  Collected(const detail::Port& port, std::shared_ptr<detail::Collection<T>> all)
      : port_{port}, all_{std::move(all)} {}

  /// Throws `Error` before the job has ended, or if a failure has cut the stream short.
  [[nodiscard]] std::vector<T>& get() const& {
    const std::scoped_lock lock{all_->mutex};
    if (!all_->whole)
      throw Error{
          "collected records are read after execute() or wait() has returned without an error"};
    return all_->records;
  }

  /// A temporary handle may be the last, so this gives the records themselves.
  [[nodiscard]] std::vector<T> get() && {
    if constexpr (detail::isCopyable<T>) {
      return get();
    } else {
      return std::move(get());
    }
  }

 private:
  friend detail::Access;
  detail::Port port_;
  std::shared_ptr<detail::Collection<T>> all_;
};

template <class T>
Collected<T> StreamProducer<T>::collect() const {
  const auto all = std::make_shared<detail::Collection<T>>();
  return {detail::addLoneSink<T>(port_, "CollectProducer", detail::CollectSink<T>{all}), all};
}

}  // namespace osprey
