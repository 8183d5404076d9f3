// Counts a topic's messages by key, for kafka.py.
//
//   topic_count BROKERS TOPIC
#include <osprey/kafka.hpp>

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    using Message = osprey::KafkaRecord<std::string>;
    env.from(osprey::readKafka<Message>(env.args().at(0), env.args().at(1)).stopAtEnd())
        .groupByKey([](const Message& message) { return message.key.value_or(""); })
        .count()
        .print();
  });
}
