// The messages between C++ and the Java bridge. Frame.java has the same kinds, in the same order.
#pragma once

#include <functional>
#include <osprey/detail/core/key_group.hpp>
#include <string>

namespace osprey::detail::flink {

/// The sender or receiver of a frame: one of these constants, or `addressOf` a stage's task.
using Address = std::int64_t;
inline constexpr Address coordinatorAddress = -1;
inline constexpr Address launcherAddress = -2;
inline constexpr Address routerAddress = -3;

constexpr Address addressOf(std::size_t stage, std::size_t task) {
  return static_cast<Address>((stage * maxParallelism) + task);
}
constexpr std::size_t stageAt(Address address) { return address / maxParallelism; }
constexpr std::size_t taskAt(Address address) { return address % maxParallelism; }

/// Stands in place of a key group, for state that has no keys.
inline constexpr std::int64_t unkeyed = -1;

struct Frame {
  enum class Kind : std::uint32_t {  // NOLINT(performance-enum-size): it is in the header
    Plan,                            ///< The manifest, for the JobManager.
    // From Java to a `Peer`.
    Config,    ///< A `ChildConfig`. It is the first frame that a child process gets.
    Restored,  ///< The payload of a `State` frame, which Flink has restored.
    Open,      ///< All restored state has been sent. `address` is the peer's own address.
    Barrier,   ///< For checkpoint `number`. The peer answers with `State` frames and `SnapshotEnd`.
    Completion,  ///< Of checkpoint `number`. It can be lost, or come after the next barrier.
    Halt,        ///< Flink is stopping the job, and the latest barrier was the last.
    Drain,       ///< Flink is ending the input. The peer answers with `Drained`.
    // In both directions.
    Data,    ///< A batch of `number` records, or a control message, for the task `address`.
    Credit,  ///< The receiver has processed `address` more `Data` frames, of `number` bytes.
    // From a `Peer` to Java.
    Heartbeat,
    Counts,  ///< Records in, out and dropped for each operator. `number` is the watermark in ms.
    State,   ///< Part of key group `number` of the operator whose index in the stage is `address`.
    SnapshotEnd,  ///< The snapshot is complete. Later frames belong after the barrier.
    Drained,      ///< No more records follow.
    Done,         ///< The operators have been torn down.
    Failure,      ///< The payload is the error message. `number` is 1 for a `UsageError`.
    // Through the `MessageRouter`. `address` is the receiver when sent, and the sender on arrival.
    Message,     ///< A `JobMessage`.
    Stderr,      ///< Text that a child process has written to stderr.
    Checkpoint,  ///< Asks the router to trigger a checkpoint.
    /// Asks the router for a savepoint, in the folder that the payload names, if any. `number` is
    /// the request's id. It is 0 if the job stops with this savepoint.
    Savepoint,
    Finish,   ///< Asks the router to mark the run as finished in the checkpoint folder.
    Answer,   ///< The `Savepoint` or `Finish` request with the id `number` has succeeded.
    Refusal,  ///< The request with the id `number` has failed. The payload is the reason.
  };

  /// The bytes that are sent before the payload, little-endian.
  struct Header {
    std::uint32_t size;
    Kind kind;
    Address address;
    std::int64_t number;
  };

  Kind kind = Kind::Heartbeat;
  Address address = 0;
  std::int64_t number = 0;
  std::string payload{};

  [[nodiscard]] std::size_t size() const { return sizeof(Header) + payload.size(); }
  [[nodiscard]] std::string bytes() const;
};

/// Overwrites the start of `bytes`, which must have room for a header. Throws `Error` if the frame
/// is larger than 2 GB.
void writeHeader(std::string& bytes, Frame::Kind kind, Address address, std::int64_t number);

/// Sends one or more whole frames. Any thread may call it. The frames are lost if the other side
/// has closed.
using FrameSender = std::function<void(std::string_view bytes)>;

/// Reassembles frames from a stream of bytes that arrives in pieces of any size.
class FrameAssembler {
 public:
  void add(std::string_view bytes, const std::function<void(Frame)>& take);

 private:
  std::string header_;
  std::string payload_;
};

}  // namespace osprey::detail::flink
