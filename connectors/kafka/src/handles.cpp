#include "handles.hpp"

#include <future>
#include <thread>

namespace osprey::detail {

/// librdkafka can wait for ever here, as it does if a consumer's topic has been deleted. So it gets
/// a thread, which is left behind if it takes too long. It calls nothing of ours from there.
void KafkaRelease::operator()(rd_kafka_t* it) const {
  // A consumer never joins its group, so it has none to leave.
  std::packaged_task<void()> destroy{
      [it] { rd_kafka_destroy_flags(it, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }};
  const std::future<void> destroyed = destroy.get_future();
  std::thread destroyer{std::move(destroy)};
  destroyed.wait_for(std::chrono::seconds{3}) == std::future_status::ready ? destroyer.join()
                                                                           : destroyer.detach();
}

}  // namespace osprey::detail
