#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "connectors/jobs.hpp"

namespace read_lines_test {

using osprey::readLines;
using test::Strings;

Strings linesOf(const osprey::LineSource& source, std::size_t tasks = 1) {
  return test::recordsOf(source, test::withParallelism(tasks));
}

TEST_CASE("line ends and a byte-order mark are not part of a line") {
  test::Folder folder;
  const auto read = [&](std::string_view text) {
    return linesOf(readLines(folder.write("f", text)).anyBytes());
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
  CHECK_REFUSED(linesOf(readLines(folder.write("book", "PK\x03\x04"))), "export it as CSV");
  CHECK_REFUSED(linesOf(readLines(folder.write("long", "123\r\n1234\n")).maxRecordBytes(3)),
                "long, line 2: the record is longer than 3 bytes");
  CHECK_REFUSED(linesOf(readLines("/dev/zero").maxRecordBytes(1 << 20)),
                "line 1: the record is longer");
  std::filesystem::create_directory(folder.path("empty"));
  CHECK_REFUSED(linesOf(readLines(folder.path("empty"))), "the folder has no files");
}

TEST_CASE("text that is not UTF-8 is refused, until its encoding is given") {
  test::Folder folder;
  const auto latin = readLines(folder.write("latin", "ok\ncaf\xE9\n"));
  CHECK_REFUSED(linesOf(latin), "line 2: the text is not UTF-8 at byte 4, 0xE9");
  CHECK(linesOf(latin.encoding("windows-1252")) == Strings{"ok", "café"});
  CHECK_REFUSED(linesOf(latin.encoding("ASCII")), "it is not ASCII at byte 7");
  CHECK_REFUSED(linesOf(latin.encoding("klingon")), "there is no encoding 'klingon'");

  std::string wide = "\xFF\xFE";
  for (int i = 0; i < 50'000; ++i) wide.append("\x3D\xD8\x00\xDE\n", 6);  // across chunks
  CHECK(linesOf(readLines(folder.write("wide", wide)).encoding("UTF-16"), 2) ==
        Strings(50'000, "😀"));
  CHECK_REFUSED(linesOf(readLines(folder.write("cut", wide + 'x')).encoding("UTF-16")),
                "ends within a character");
}

TEST_CASE("gzip is read whole, in several members, and is refused if it is cut short or damaged") {
  test::Folder folder;
  Strings lines;
  for (int i = 0; i < 30'000; ++i) lines.push_back(std::to_string(i * 7919));
  test::writeAll(lines, osprey::writeLines(folder.path("a.gz")));
  std::string packed = folder.read("a.gz");
  REQUIRE(packed.starts_with("\x1F\x8B"));
  CHECK(linesOf(readLines(folder.path("a.gz")), 2) == lines);
  CHECK(linesOf(readLines(folder.write("two.gz", packed + packed))).size() == 2 * lines.size());
  CHECK_REFUSED(linesOf(readLines(folder.write("cut.gz", packed.substr(0, packed.size() - 5)))),
                "cut short");
  packed[packed.size() - 6] ^= 1;
  CHECK_REFUSED(linesOf(readLines(folder.write("bad.gz", packed))), "damaged");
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
