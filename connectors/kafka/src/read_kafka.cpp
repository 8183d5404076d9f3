#include <fmt/ranges.h>

#include <osprey/detail/kit/read_options.hpp>
#include <osprey/kafka/read_kafka.hpp>

#include "topic_reader.hpp"

namespace osprey::detail {

void AnyKafkaSpout::configure(Configurer& configurer) {
  resolveReadOptions(options_, configurer.config());
  KafkaSettings settings =
      readKafkaSettings(options_.kafka, KafkaRole::Consumer, configurer.config());
  const RecordDecoder refusesWrongFormat{options_, decoding_, settings.registry};
  settings.start = options_.start.value_or(settings.start);
  settings.stopsAtEnd = options_.stopsAtEnd.value_or(settings.stopsAtEnd);

  configurer.kind("ReadKafkaProducer").splittable();
  Access::port(configurer)->node().partitionsByKey = true;
  settings.stopsAtEnd ? configurer.bounded() : configurer.endless();
  if (options_.skipsBadRecords.value_or(false)) configurer.skipBadRecords();
  settings_ = std::make_shared<KafkaSettings>(std::move(settings));
}

std::vector<TopicPosition> AnyKafkaSpout::shareOut(std::vector<TopicPosition> saved,
                                                   const TaskContext& job) const {
  if (saved.empty()) return saved;
  TopicPosition all;
  for (TopicPosition& position : saved) {
    if (!position.topic.empty()) position.topics.insert(all.topic = position.topic);
    all.bounded |= position.bounded;
    all.topics.merge(position.topics);
  }
  all.hasStarted = true;
  const auto isStillRead = [this](const std::string& topic) {
    return settings_->matchesPattern ? settings_->matchesPattern(topic)
                                     : std::ranges::count(settings_->topics, topic) > 0;
  };
  if (!all.topics.empty() && std::ranges::none_of(all.topics, isStillRead)) {
    throw Error{fmt::format(
        "it read the topic '{}', and now reads '{}'", fmt::join(all.topics, "', '"),
        options_.kafka.pattern.value_or(fmt::to_string(fmt::join(settings_->topics, "', '"))))};
  }
  std::vector<TopicPosition> shared(job.parallelism(), all);
  for (TopicPosition& position : saved) {
    for (const auto splits : {&TopicPosition::partitions, &TopicPosition::retired}) {
      for (auto& [split, at] : position.*splits)
        (shared[split % shared.size()].*splits).emplace(split, std::move(at));
    }
  }
  return shared;
}

void AnyKafkaSpout::setup(const TaskContext& task) {
  options_.usedFields = dataflowOf(task).usedFields;
  RegistrySettings registry = settings_->registry;
  registry.givesUp = [&task] { return task.jobFailed(); };
  reader_ = std::make_shared<TopicReader>(
      *settings_, std::make_unique<RecordDecoder>(options_, decoding_, registry), task, state);
}

void AnyKafkaSpout::skipToPresent() { reader_->skipToPresent(); }
Poll AnyKafkaSpout::read(RecordOutput& output) { return reader_->next(output); }
int AnyKafkaSpout::waitOn() const { return reader_->waitOn(); }
std::chrono::steady_clock::time_point AnyKafkaSpout::caughtUpAt() const {
  return reader_->caughtUpAt();
}
void AnyKafkaSpout::acknowledge(const TopicPosition& stored) { reader_->acknowledge(stored); }
void AnyKafkaSpout::teardown() { std::exchange(reader_, nullptr)->finish(); }

}  // namespace osprey::detail
