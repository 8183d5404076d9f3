#include <osprey/detail/dsl/state/part_state.hpp>
#include <osprey/detail/kit/formats/message_decoder.hpp>
#include <osprey/detail/kit/read_options.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kafka/read_kafka.hpp>

#include "topic_reader.hpp"

namespace osprey::detail {

void decodeKey(const KafkaMessage& message, const Schema& schema, void* key) {
  static const ReadOptions options;
  thread_local std::map<const Schema*, std::unique_ptr<Decoder>> decoders;
  std::unique_ptr<Decoder>& decoder = decoders[&schema];
  if (!decoder) decoder = textOrJsonDecoder(schema, options);
  const std::optional<std::string_view> text = message.key();
  if (!text) throw DecodeError{"it has no key, which a changelog needs"};
  try {
    if (!decoder->decode(*text, key)) throw DecodeError{"is empty"};
  } catch (const DecodeError& error) {
    throw DecodeError{"its key {} cannot be read: {}", quoteForMessage(*text), error.describe()};
  }
}

void AnyKafkaSpout::configure(Configurer& configurer) {
  resolveReadOptions(options_, configurer.config());
  const RecordDecoder refusesWrongFormat{options_, decoding_};
  KafkaSettings settings =
      readKafkaSettings(options_.kafka, KafkaRole::Consumer, configurer.config());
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
  std::vector<Splits<PartitionPosition>> partitions;
  for (TopicPosition& position : saved) {
    if (position.topic != settings_->topic) {
      throw Error{fmt::format("it read the topic '{}', and now reads '{}'", position.topic,
                              settings_->topic)};
    }
    partitions.push_back(std::move(position.partitions));
  }
  const bool bounded = std::ranges::any_of(saved, &TopicPosition::bounded);
  std::vector<TopicPosition> shared;
  for (auto& share : redistributeSplits(std::move(partitions), job.parallelism())) {
    shared.push_back({settings_->topic, std::move(share), bounded});
  }
  return shared;
}

void AnyKafkaSpout::setup(const TaskContext& task) {
  options_.usedFields = dataflowOf(task).usedFields;
  reader_ =
      std::make_shared<TopicReader>(*settings_, RecordDecoder{options_, decoding_}, task, state);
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
