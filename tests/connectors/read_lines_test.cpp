#include <sys/stat.h>

#include <fstream>
#include <osprey/osprey.hpp>
#include <random>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace read_lines_test {

using osprey::readLines;
using Strings = std::vector<std::string>;

Strings linesOf(const osprey::LineSource& source, std::size_t tasks = 1) {
  osprey::Environment env{test::withParallelism(tasks)};
  const auto lines = env.from(source).collect();
  env.execute();
  return lines.get();
}

TEST_CASE("line ends and a byte-order mark are not part of a line") {
  test::Folder folder;
  const auto read = [&](std::string_view text) {
    return linesOf(readLines(folder.write("f", text)));
  };
  CHECK(read("a\n\nb\n") == Strings{"a", "", "b"});
  CHECK(read("a\r\n\r\nb") == Strings{"a", "", "b"});
  CHECK(read("\xEF\xBB\xBFx\n\xEF\xBB\xBFy") == Strings{"x", "\xEF\xBB\xBFy"});
  CHECK(read(std::string_view{"a\0\xFF\n", 4}) == Strings{std::string{"a\0\xFF", 3}});
  CHECK(read("a\r\rb\r") == Strings{"a", "", "b"});
  CHECK(read("a\rb\nc\rd") == Strings{"a\rb", "c\rd"});
  CHECK(read("").empty());
  CHECK(read("\xEF\xBB\xBF").empty());
}

TEST_CASE("a glob, a folder or a list is read in order of name, without hidden files") {
  test::Folder folder;
  folder.write("b.log", "2");
  folder.write("a.log", "1");
  folder.write("sub/c.txt", "3");
  folder.write(".hidden.log", "no");
  folder.write("sub/run[1]", "4");
  CHECK(linesOf(readLines(folder.path("*.log"))) == Strings{"1", "2"});
  CHECK(linesOf(readLines(folder.path())) == Strings{"1", "2", "3", "4"});
  CHECK(linesOf(readLines({folder.path("sub/run[1]"), folder.path("a.log")})) == Strings{"4", "1"});
  CHECK(test::sorted(linesOf(readLines(folder.path()), 3)) == Strings{"1", "2", "3", "4"});
}

TEST_CASE("input that cannot be read is refused with its path and the cause") {
  test::Folder folder;
  CHECK_REFUSED(linesOf(readLines(folder.path("absent"))), "absent': there is no such file");
  CHECK_REFUSED(linesOf(readLines(folder.path("*.csv")), 2), "*.csv': no file matches it");
  CHECK_REFUSED(linesOf(readLines(folder.write("wide", "\xFF\xFEx"))), "wide': it is UTF-16");
  CHECK_REFUSED(linesOf(readLines(folder.write("packed", "\x1F\x8B\x08"))), "it is compressed");
  CHECK_REFUSED(linesOf(readLines(folder.write("long", "123\r\n1234\n")).maxLineBytes(3)),
                "the line at byte 5 is longer than 3 bytes");
  CHECK_REFUSED(linesOf(readLines("/dev/zero").maxLineBytes(1 << 20)), "the line at byte 0");
}

TEST_CASE("tasks share a large file, and each line is read once wherever the blocks fall") {
  constexpr std::size_t block = 1 << 20;
  test::Folder folder;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const std::string end = seed % 2 == 0 ? "\r\n" : "\n";
    Strings lines;
    std::string text;
    while (text.size() < 6 * block) {
      std::size_t length = random() % 50 == 0 ? random() % (3 * block) : random() % 40'000;
      // Often end a line within a byte or two of a block's edge.
      if (const std::size_t left = block - (text.size() % block); left > 3 && left < 100'000) {
        length = left - 3 + (random() % 5);
      }
      lines.emplace_back(length + 1, static_cast<char>('a' + (random() % 26)));
      text.append(lines.back()).append(end);
    }
    if (seed % 4 < 2) text.resize(text.size() - end.size());
    const bool same = test::sorted(linesOf(readLines(folder.write("big", text)), 2 + (seed % 3))) ==
                      test::sorted(lines);
    CHECK(same);
  }
}

TEST_CASE("a pipe's lines arrive as they are written, and a stop does not wait for more") {
  const test::Folder folder;
  REQUIRE(mkfifo(folder.path("pipe").c_str(), S_IRUSR | S_IWUSR) == 0);
  osprey::Environment env{test::withParallelism(2)};
  const auto lines = env.from(readLines(folder.path("pipe"))).collect().name("lines");
  osprey::Job job = env.start();
  std::ofstream pipe{folder.path("pipe")};
  for (std::uint64_t written = 1; written <= 3; ++written) {
    pipe << "li" << std::flush << "ne\n" << std::flush;
    test::waitUntil([&] { return job.metrics().at("lines").recordsIn == written; });
  }
  job.stop();
  job.wait();
  CHECK(lines.get() == Strings(3, "line"));
}

}  // namespace read_lines_test
