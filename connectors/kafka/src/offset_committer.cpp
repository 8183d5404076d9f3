#include "offset_committer.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

namespace osprey::detail {

OffsetCommitter::OffsetCommitter(const KafkaClient& client)
    : client_{&client}, results_{rd_kafka_queue_new(client.handle())} {}

void OffsetCommitter::commit(const Offsets& offsets) {
  rd_kafka_queue_poll_callback(results_.get(), 0);
  if (offsets == sent_ || offsets.empty()) return;
  sent_ = offsets;
  const auto list = client_->ids().listOf(offsets);
  const auto status = rd_kafka_commit_queue(client_->handle(), list.get(), results_.get(),
                                            handleCommitResult, this);
  status == RD_KAFKA_RESP_ERR_NO_ERROR ? void(++pending_) : fail(status);
}

void OffsetCommitter::awaitPending() {
  using namespace std::chrono_literals;
  const auto end =
      std::chrono::steady_clock::now() + std::min<Duration>(5s, client_->settings().timeout);
  while (pending_ > 0 && std::chrono::steady_clock::now() < end) {
    rd_kafka_queue_poll_callback(results_.get(), inMilliseconds(10ms));
  }
  if (pending_ > 0) fail(RD_KAFKA_RESP_ERR__TIMED_OUT);
}

void OffsetCommitter::handleCommitResult(rd_kafka_t* /*handle*/, rd_kafka_resp_err_t status,
                                         rd_kafka_topic_partition_list_t* offsets, void* group) {
  OffsetCommitter& self = *static_cast<OffsetCommitter*>(group);
  --self.pending_;
  if (status != RD_KAFKA_RESP_ERR_NO_ERROR) return self.fail(status);
  for (const rd_kafka_topic_partition_t& entry : entriesOf(*offsets)) {
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR) self.fail(entry.err);
  }
}

void OffsetCommitter::fail(rd_kafka_resp_err_t status) {
  sent_.clear();  // so that the same offsets are tried again
  if (std::exchange(warned_, true)) return;
  logWarning(
      fmt::format("cannot commit the offsets to the group '{}', whose lag will look larger "
                  "than it is: {}",
                  client_->property("group.id"),
                  status == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ? "other consumers have joined it"
                                                                : rd_kafka_err2str(status)));
}

}  // namespace osprey::detail
