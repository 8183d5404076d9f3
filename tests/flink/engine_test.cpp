// The parts of the Flink engine that need no cluster. The Python tests in this folder cover the
// rest.
#include <random>

#include "runtime/flink/src/cluster.hpp"
#include "runtime/flink/src/packet.hpp"
#include "runtime/flink/src/paths.hpp"
#include "runtime/flink/src/snapshot.hpp"
#include "support/checks.hpp"
#include "tasks/watermark_aligner.hpp"

namespace flink_test {

using namespace osprey::detail;
using flink::Frame;

TEST_CASE("a redirect is resolved against the address that gave it") {
  const auto from = flink::Url::parse("https://me:p@ss/w@Flink:8081/a/b?c#/overview");
  CHECK(from.text() == "https://flink:8081/a/b?c");
  CHECK(from.password == "p@ss/w");
  for (const auto& [location, target] : std::map<std::string, std::string>{
           {"/x?y=http://u@z", "https://flink:8081/x?y=http://u@z"},
           {"x", "https://flink:8081/a/x"},
           {"../x/", "https://flink:8081/x/"},
           {"?d", "https://flink:8081/a/b?d"},
           {"//[::1]:1", "https://[::1]:1/"},
           {"HTTP://you:too@other/x@flink:8081/#y", "http://other/x@flink:8081/"}}) {
    CHECK(from.resolve(location).text() == target);
  }
}

TEST_CASE("an address needs http or https, a host, and a port that is a number") {
  for (const char* text : {"ftp://flink", "http://", "http:///flink", "me:secret@flink:port"}) {
    const auto url = flink::Url::parse(text);
    CHECK(!url.isValid());
    CHECK(url.text().find("secret") == std::string::npos);
  }
  CHECK(!flink::Url::parse("flink").resolve("file:///a").isValid());
}

TEST_CASE("a password goes only to its own server, or to the same host with TLS") {
  const auto shares = [](const char* given, const char* other) {
    return flink::Url::parse(given).sharesCredentialsWith(flink::Url::parse(other));
  };
  CHECK(shares("flink", "http://FLINK:80/other"));
  CHECK(shares("http://flink:8081", "https://flink"));
  CHECK(!shares("https://flink", "http://flink:443"));
  CHECK(!shares("http://flink:8081", "http://flink:8082"));
  CHECK(!shares("http://flink", "https://flink.example.com"));
}

TEST_CASE("frames come whole, wherever the stream is cut") {
  std::mt19937 random{1};  // NOLINT(*-random-generator-seed)
  std::string sent;
  for (std::int64_t i = 0; i < 500; ++i) {
    sent +=
        Frame{Frame::Kind::Data, -i, i, std::string(random() % 3 * (random() % 50), 'x')}.bytes();
  }
  std::string got;
  flink::FrameAssembler assembler;
  for (std::string_view rest = sent; !rest.empty();) {
    const std::string_view piece = rest.substr(0, random() % 80);
    rest.remove_prefix(piece.size());
    assembler.add(piece, [&](const Frame& frame) { got += frame.bytes(); });
  }
  CHECK(got == sent);
}

TEST_CASE("a packet is read as it was written") {
  const std::string bytes{"\0\"\xFF:", 4};
  const flink::Packet packet =
      flink::decodeResponse(flink::encodeRequest({7, 8, {{-1, bytes}, {513, ""}}}));
  CHECK(packet.attempt == 7);
  CHECK(packet.count == 8);
  REQUIRE(packet.chunks.size() == 2);
  CHECK((packet.chunks[0].address == -1 && packet.chunks[0].bytes == bytes));
  CHECK(packet.chunks[1].address == 513);
  CHECK_REFUSED(flink::decodeResponse("<html>"), "not a packet");
  for (const std::string tail : {"\xFF", "\xFF\xFE", "\xFF\xFE\xFD"})  // each length of padding
    CHECK(flink::decodeResponse(flink::encodeRequest({7, 8, {{0, tail}}})).chunks.at(0).bytes ==
          tail);
}

TEST_CASE("state is cut into key groups and the rest, and put together again") {
  Topology topology{.components = {{.name = "counts"}}, .links = {}, .stages = {{0}}};
  const StatefulOperators roster = statefulOperatorsOf(topology);
  SavedTable keyed{"states", "i32", "u64", std::vector<std::string>(keyGroups)};
  keyed.pieces[3] = "three";
  keyed.pieces[200] = "?";
  // Key group 9 needs two frames.
  const std::string large(1U << 20U, 'x');
  const std::vector<StateRow> rows{{7, "a", "1"}, {9, "b", large}, {9, "c", "3"}};
  const SortedRun run =
      writeRunToMemory([&](const VisitRow& visit) { std::ranges::for_each(rows, visit); });
  const TaskState state{.tables = {keyed, {"own", "", "u64", {"whole"}}}, .runs = {run}};
  std::vector<std::int64_t> storedGroups{3, 200, 7, 9, 9, flink::unkeyed};
  SUBCASE("when the keys are distributed") {}
  SUBCASE("when the first task has all keys") {
    topology.links.push_back({.grouping = Grouping::Global});
    storedGroups = {0, 0, 0, 0, 0, flink::unkeyed};
  }

  std::vector<std::string> groups;
  std::vector<std::int64_t> numbers;
  flink::sendStateFrames(topology, roster, 0, {0, 0, state, {.in = 5, .bad = 3}},
                         [&](const Frame& frame) {
                           numbers.push_back(frame.number);
                           groups.push_back(frame.payload);
                         });
  CHECK(numbers == storedGroups);
  const std::vector entries{groups.back()};
  groups.pop_back();

  Checkpoint checkpoint;
  checkpoint.operators = {roster.at(0), roster.at(0)};
  checkpoint.operators[1].name = "gone";
  checkpoint =
      flink::decodeCoordinatorState(flink::stateFrame({1, 2, checkpoint}).payload).checkpoint;
  std::vector<std::string> missing;
  const Counts counts = flink::restoreUnkeyedState(entries, checkpoint, missing).at(0).counts;
  CHECK(std::pair{counts.in, counts.bad} == std::pair{5UL, 3UL});
  CHECK(missing == std::vector<std::string>{"gone"});
  TaskState& restored = checkpoint.operators[0].tasks.at(0);
  flink::RestoredKeyGroups received{nullptr};
  CHECK_REFUSED(received.moveTo(restored), "has not restored key group 7");
  for (const std::string& group : groups | std::views::reverse) received.add(group);
  received.moveTo(restored);
  REQUIRE(restored.runs.size() == 1);
  CHECK((restored.runs[0].bytes == run.bytes));
  CHECK(restored.tables.at(0).pieces == keyed.pieces);
  CHECK(restored.tables.at(1).pieces.at(0) == "whole");
  CHECK_REFUSED(flink::decodeCoordinatorState("\4"), "format version 4");
}

TEST_CASE("a task's state of version 1 is read") {
  Checkpoint checkpoint;
  checkpoint.operators = {{.name = "a", .kind = {}, .settings = {}, .tasks = {{}}}};
  // The version, the name, the component, the task and four counts.
  std::vector entries{std::string{"\1\1a\0\0\5\4\1\0", 9}};
  appendTo(entries[0], TaskState{.finished = true, .tables = {}});
  std::vector<std::string> missing;
  const Counts counts = flink::restoreUnkeyedState(entries, checkpoint, missing).at(0).counts;
  CHECK(std::tuple{counts.in, counts.out, counts.dropped} == std::tuple{5UL, 4UL, 1UL});
  CHECK(checkpoint.operators[0].tasks[0].finished);
}

TEST_CASE("the root cause of a stack trace is its innermost exception") {
  const flink::RootCause own = flink::rootCauseOf(
      "org.apache.flink.runtime.JobException: no restart\n\tat a.b(C.java:1)\n"
      "Caused by: osprey.flink.Failure$Misuse: two\nlines\n");
  CHECK(own.kind == "Failure$Misuse");
  CHECK(own.message == "two\nlines");
  const flink::RootCause quoting =
      flink::rootCauseOf("x\nCaused by: osprey.flink.Failure: a\nCaused by: b");
  CHECK(quoting.message == "a\nCaused by: b");
  const flink::RootCause other =
      flink::rootCauseOf("java.io.IOException: full\n\tat a.b(C.java:1)\n");
  CHECK(other.kind.empty());
  CHECK(other.message == "java.io.IOException: full");
}

TEST_CASE("a path gets a scheme unless it has one") {
  CHECK(flink::flinkPath("/a/./b c/") == "file:/a/b c");
  CHECK(flink::flinkPath("s3://bucket/a") == "s3://bucket/a");
  CHECK(flink::flinkPath("file:///a/") == "file:/a");
  CHECK(flink::plainPath(flink::flinkPath("a:b")) == std::filesystem::current_path() / "a:b");
}

TEST_CASE("a source does not pause for a lead that is newer than its view of the other sources") {
  std::atomic<osprey::Timestamp> own;
  const std::atomic<osprey::Timestamp> other = osprey::Timestamp{};
  for (const osprey::Duration lag : {osprey::Duration{}, osprey::Duration{1h}}) {
    WatermarkAligner aligner{own, lag};
    aligner.watch(other);
    aligner.lead(osprey::Timestamp{1s}, 10);
    CHECK(aligner.lead(osprey::Timestamp{2s}, 30) == (lag == 1h ? 0 : 20));
  }
}

}  // namespace flink_test
