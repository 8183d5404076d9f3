// The jobs that the tests of tests/services run. All but the first take the brokers and a topic.
//
//   keys     The keys of a table, each as the scan finds it.
//   print    Each message, whole, in JSON.
//   send     The reverse, from -D input=FILE or stdin.
//   events   Each `Event`, read as JSON, or with -D own=true from the message's key and time.
//   windows  The count of each key's events in each second, in JSON.
//   count    The same to TOPIC.counts and to tables, and each event to TOPIC.copy.
#include <iostream>
#include <osprey/kafka.hpp>
#include <osprey/tables.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

using Message = osprey::KafkaRecord<std::optional<std::string>>;

struct Event {
  std::string key;
  osprey::Timestamp time;
};
OSPREY_FIELDS(Event, key, time);

Event ownDecoding(const osprey::KafkaMessage& message) {
  if (!message.key()) throw std::invalid_argument{"it has no key"};
  return {std::string{message.key().value_or("")}, message.time()};
}

void count(const osprey::StreamProducer<Event>& events, const std::string& brokers,
           const std::string& topic) {
  const auto byKey = events.eventTime(&Event::time, osprey::ascending()).groupByKey(&Event::key);
  const auto counts = byKey.window(osprey::tumbling(1s)).count().name("counts");
  counts.to(osprey::writeKafka(brokers, topic + ".counts")).name("toKafka");
  counts.to(osprey::writeTable("counts")).name("toTable");
  events.to(osprey::writeKafka(brokers, topic + ".copy").key(&Event::key)).name("copy");

  // Early panes of sessions that later merge must all be taken back.
  const auto sessions = byKey.window(osprey::sessions(300ms))
                            .trigger(osprey::atWatermark().early(osprey::everyCount(1)))
                            .accumulation(osprey::Accumulation::Retracting)
                            .count()
                            .name("sessions");
  sessions.to(osprey::writeTable("sessions")).name("sessionsToTable");
  counts.to(osprey::writeTable("counts again")).name("toSecondTable");
  sessions.to(osprey::writeTable("sessions again")).name("sessionsToSecondTable");
}

void printKeys(const std::string& table, const osprey::Config& config) {
  osprey::Table<std::string, std::string>{table, config}.scan(
      [](const std::string& key, const std::string&) { std::cout << key << '\n'; });
}

void build(osprey::Environment& env) {
  const osprey::Config& config = env.config();
  const std::string& job = env.args().at(0);
  if (job == "keys") {
    env.from(std::vector{env.args().at(1)}).forEach([config](const std::string& table) {
      printKeys(table, config);
    });
    return;
  }
  const std::string& brokers = env.args().at(1);
  const std::string& topic = env.args().at(2);
  if (job == "print") {
    env.from(osprey::readKafka<Message>(brokers, topic)).name("read").to(osprey::writeJsonLines());
    return;
  }
  if (job == "send") {
    env.from(osprey::readJsonLines<Message>(config.get("input", "-"))
                 .follow(config.get("follow", false)))
        .name("read")
        .to(osprey::writeKafka(brokers, topic).atLeastOnce(config.get("eager", false)))
        .name("write");
    return;
  }

  const auto json = osprey::readKafka<Event>(brokers, topic).epochUnit(1ms);
  const auto events =
      env.from(config.get("own", false) ? json.decode(ownDecoding) : json).name("read");
  if (job == "events") {
    events.print();
    if (config.has("bad"))
      events.badRecords().to(osprey::writeJsonLines(config.get<std::string>("bad")));
  } else if (job == "windows") {
    events.eventTime(&Event::time, osprey::ascending())
        .groupByKey(&Event::key)
        .window(osprey::tumbling(1s))
        .count()
        .to(osprey::writeJsonLines());
  } else {
    const auto pause = config.get("pause", 0us);
    count(events.peek([pause](const Event&) { std::this_thread::sleep_for(pause); }), brokers,
          topic);
  }
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
