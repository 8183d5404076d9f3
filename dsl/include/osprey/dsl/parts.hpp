// The concepts that a user's own spout, bolt or sink must meet, and the `Configurer` with which
// such a part describes itself. docs/operators.md lists the optional members.
#pragma once

#include <osprey/detail/dsl/pipeline.hpp>
#include <osprey/detail/dsl/records/describe_record.hpp>
#include <osprey/dsl/collector.hpp>
#include <osprey/dsl/declarations.hpp>
#include <osprey/dsl/rejects.hpp>

namespace osprey {

template <class T>
class StreamProducer;

namespace detail {

/// Returns `port`. Throws `Error` unless it gives records of this type.
Port expectOutput(const Port& port, const RecordType& type);

/// A spout that can report bad records.
template <class S>
concept RejectingSpout = requires(S& spout, Collector<typename S::Output>& out, Rejects& rejects) {
  { spout.next(out, rejects) } -> std::same_as<Poll>;
};

}  // namespace detail

/// A source for `Environment::from`. It has a type `Output` and `Poll next(Collector<Output>&)`,
/// which may take a `Rejects&` as well.
template <class S>
concept Spout =
    detail::RejectingSpout<S> || requires(S& spout, Collector<typename S::Output>& out) {
      { spout.next(out) } -> std::same_as<Poll>;
    };

/// A step for `transform<U>` on a stream of `T`. It has `process(T, Collector<U>&)`.
template <class B, class T, class U>
concept Bolt =
    requires(B& bolt, T& record, Collector<U>& out) { bolt.process(std::move(record), out); };

/// A destination for `to` on a stream of `T`. It has `write(T)`.
template <class S, class T>
concept Sink = requires(S& sink, T& record) { sink.write(std::move(record)); };

/// Lets a part describe itself. The part's `configure` gets it once, when the part is added to a
/// pipeline, and must not keep it.
class Configurer : public detail::Declarations {
 public:
  explicit Configurer(const detail::Port& port)
      : Declarations{port.pipeline(), port.node().id}, port_{&port} {}

  /// Returns the environment's configuration, which the part may read or add defaults to.
  [[nodiscard]] Config& config() const { return port_->config(); }

  /// Sets what the printed plan calls the part, such as `ReadLinesProducer`.
  Configurer& kind(std::string_view text);
  /// Sets the operator's default name. `name` on the stream overrides it.
  Configurer& name(std::string_view text);
  /// Sets the operator's default number of tasks. `parallelism` on the stream overrides it.
  Configurer& parallelism(std::int64_t tasks);
  /// Declares that tasks can share the part's work, so it gets as many as `osprey.parallelism`
  /// says.
  Configurer& splittable();
  /// Declares that the part can only run as one task. A plan that asks for more is refused, and the
  /// error ends with `reason`.
  Configurer& single(std::string_view reason);
  /// Declares that the spout never returns `Poll::Done`.
  Configurer& endless();
  /// Declares that the spout reads stored data, and is sure to return `Poll::Done`. An `eventTime`
  /// with no watermarks can then wait for its end, and accept its records in any order.
  Configurer& bounded();
  /// Declares that the bolt gives nothing before `finish`, so its input must end.
  Configurer& waitsForEnd();
  /// Sets how often the part's `tick` is called. The default is one second. Throws `Error` unless
  /// `interval` is above zero.
  Configurer& tickEvery(Duration interval);
  /// Makes the records that the spout pushes to its `Rejects` be counted and skipped, and not fail
  /// the job. Throws `Error` if the spout's `next` takes no `Rejects`.
  Configurer& skipBadRecords();
  /// Declares files that the part reads. A plan that also writes one of them is refused.
  Configurer& reads(std::string_view fileFolderOrGlob);
  /// Declares a file that the part writes. A plan is refused if it also reads the file, or if two
  /// parts write it.
  Configurer& writes(std::string_view file);
  /// Declares the guarantee that the spout or sink gives when a job resumes. `reason` says why the
  /// guarantee is not stronger.
  Configurer& promises(Guarantee guarantee, std::string_view reason = {});
  /// Declares that the two-phase sink can resume from a checkpoint that is older than its last
  /// commit, so the job may fall back to one. The sink itself must undo what it has committed since
  /// then, or refuse to resume.
  Configurer& rewinds();
  /// Declares that, when the job resumes, the sink removes what it has written since the
  /// checkpoint. It does so only if the sources will give those records again.
  Configurer& truncatesOutput();
  /// Declares that the sink stores the last pane of each window. A plan that would leave stale
  /// panes in it is refused.
  Configurer& storesPanes();
  /// Declares that the sink passes on the records' event times and every watermark, if the stream
  /// has them.
  Configurer& forwardsEventTime();
  /// Declares that the spout gives its records event times and makes its own watermarks. Its stream
  /// may become idle.
  Configurer& assignsEventTime();
  /// Declares that input which the spout has not yet read waits for it, although the spout cannot
  /// read anything twice. The job can then be rescaled with no loss.
  Configurer& keepsUnreadInput();
  /// Declares that the spout's connection stays open while its tasks are replaced, so that it loses
  /// nothing unless its process is replaced too.
  Configurer& keepsConnection();
  /// Pass false if the spout has a `skipToPresent` that would do nothing with its current options.
  /// By default, a spout that has the member is taken to be able to skip.
  Configurer& canSkipToPresent(bool can);
  /// Lets a finished job detect that the spout's input has changed, on an engine that keeps no last
  /// checkpoint. `describeChange(time)` returns what has changed since `time`, or an empty string.
  Configurer& detectsChanges(std::function<std::string(Timestamp)> describeChange);
  /// Declares that the bolt's output for a record does not depend on earlier records.
  Configurer& ignoresOrder();
  /// Declares that the part needs a resource outside the job, such as a table. The plan shows the
  /// resource, and the job creates it before it runs.
  Configurer& declares(Resource resource);

  /// Makes the part run in the launcher, which is the process that you started, even with workers
  /// or on Flink.
  Configurer& inLauncher();

  /// Calls `member.configure(*this)`. Use it for a member of the part, such as a table, that has
  /// its own declarations.
  template <class Member>
  Configurer& uses(Member& member) {
    member.configure(*this);
    return *this;
  }

  /// Returns the part's own stream, to connect to a plugin. Throws `Error` unless its records are
  /// of type `T`.
  template <class T>
  [[nodiscard]] StreamProducer<T> output() const {
    return StreamProducer<T>{detail::expectOutput(*port_, detail::recordType<T>)};
  }

 private:
  friend detail::Access;
  const detail::Port* port_;
};

}  // namespace osprey
