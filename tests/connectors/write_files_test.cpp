#include <filesystem>

#include "connectors/jobs.hpp"

namespace write_files_test {

using osprey::Record;
using osprey::writeCsv;
using test::Sale;
using test::Sales;
using test::writeAll;

TEST_CASE("a pane is written with its field names, and reads back") {
  using Pane = osprey::Pane<std::string, std::tuple<int, double>>;
  const std::vector<Pane> panes{{"a", {test::opening, test::opening + 1min + 1ns}, {2, 0.1}}};
  const test::Folder folder;
  const std::string path = folder.path("out");
  writeAll(panes, writeCsv(path));
  CHECK(folder.read("out") ==
        "key,window.start,window.end,value.0,value.1,timing,retraction\n"
        "a,2024-03-14T09:30:00Z,2024-03-14T09:31:00.000000001Z,2,0.1,on-time,false\n");
  CHECK(test::recordsOf(osprey::readCsv<Pane>(path)) == panes);

  writeAll(panes, osprey::writeJsonLines(path));
  CHECK(
      folder.read("out") ==
      R"({"key":"a","window":{"start":"2024-03-14T09:30:00Z","end":"2024-03-14T09:31:00.000000001Z"},)"
      R"("value":[2,0.1],"timing":"on-time","retraction":false})"
      "\n");
  CHECK(test::recordsOf(osprey::readJsonLines<Pane>(path)) == panes);

  writeAll(panes, writeCsv(path).separator(';').columns({"value.1", "key"}));
  CHECK(folder.read("out") == "value.1;key\n0,1;a\n");
  CHECK_REFUSED(writeAll(panes, writeCsv(path).columns({"valu"})), "no column 'valu'");
}

TEST_CASE("text that a spreadsheet would run stays text, unless the guard is off") {
  const Sales sales{{"=1+1", -1}, {" @x", 2}, {"'+x", 3}, {"it's", 4}, {"a;=b", 5}};
  const test::Folder folder;
  const std::string path = folder.path("out");
  writeAll(sales, writeCsv(path));
  CHECK(folder.read("out") == "shop,amount\n'=1+1,-1\n' @x,2\n''+x,3\nit's,4\n\"a;=b\",5\n");
  CHECK(test::recordsOf(osprey::readCsv<Sale>(path)) == sales);
  writeAll(sales, writeCsv(path).formulaGuard(false));
  CHECK(folder.read("out").starts_with("shop,amount\n=1+1,-1\n"));
  CHECK(test::recordsOf(osprey::readCsv<Sale>(path).formulaGuard(false)) == sales);
  writeAll(std::vector{Record{}.set("=name", "-x")}, writeCsv(path));
  CHECK(folder.read("out") == "'=name\n'-x\n");
}

TEST_CASE("the first Record gives the columns, and a field with none is not lost in silence") {
  const std::vector records{Record{}.set("a", 1).set("b", "2"), Record{}.set("b", 3.0),
                            Record{}.set("c", true)};
  const test::Folder folder;
  CHECK_REFUSED(writeAll(records, writeCsv(folder.path("out"))),
                "the field 'c', which the first did not");
  writeAll(records, writeCsv(folder.path("out")).columns({"a", "b", "c"}));
  CHECK(folder.read("out") == "a,b,c\n1,\"2\",\n,3.0,\n,,true\n");
}

TEST_CASE("a file is replaced or appended to, with one header") {
  test::Folder folder;
  writeAll(Sales{}, writeCsv(folder.write("out", "a much longer old text")));
  CHECK(folder.read("out") == "shop,amount\n");
  writeAll(Sales{{"b", 2}}, writeCsv(folder.write("out", "shop,amount\na,1")).append());
  CHECK(folder.read("out") == "shop,amount\na,1\nb,2\n");
  CHECK_REFUSED(writeAll(Sales{{"b", 2}}, writeCsv(folder.write("out", "x,y\n")).append()),
                "its header is 'x,y'");
  CHECK(folder.read("out") == "x,y\n");

  for (const double amount : {1, 2})
    writeAll(Sales{{"a", amount}}, writeCsv(folder.path("out.gz")).append());
  CHECK(test::recordsOf(osprey::readCsv<Sale>(folder.path("out.gz"))) == Sales{{"a", 1}, {"a", 2}});
}

TEST_CASE("output that cannot be written is an error") {
  const test::Folder folder;
  CHECK_REFUSED(writeAll(Sales{{"a", 1}}, osprey::writeLines("/dev/full")),
                "cannot write '/dev/full': No space left");
  CHECK_REFUSED(writeAll(Sales{}, writeCsv("/dev/full")), "No space left");
  std::filesystem::create_symlink("/dev/full", folder.path("full.gz"));
  CHECK_REFUSED(writeAll(Sales{}, writeCsv(folder.path("full.gz"))), "No space left");
  CHECK_REFUSED(writeAll(Sales{}, writeCsv(folder.path("no/out"))), "no/out': No such file");
}

TEST_CASE("a job does not destroy its input, or old output if it cannot start") {
  test::Folder folder;
  const std::string path = folder.write("in.log", "old\n");
  const auto copy = [](const std::string& from, const test::Strings& to) {
    osprey::Environment env;
    const auto lines = env.from(osprey::readLines(from));
    for (const std::string& each : to) lines.to(osprey::writeLines(each));
    env.execute();
  };
  CHECK_REFUSED(copy(path, {folder.path("./in.log")}), "would write");
  CHECK_REFUSED(copy(folder.path("*.log"), {folder.path("new.log")}), "would write");
  CHECK_REFUSED(copy(path, {folder.path("out"), folder.path("out")}), "would both write");
  CHECK_REFUSED(copy(folder.path("absent"), {path}), "no such file");
  CHECK_REFUSED(copy(folder.write("wide", "\xFF\xFEx"), {path}), "UTF-16");
  CHECK(folder.read("in.log") == "old\n");
}

}  // namespace write_files_test
