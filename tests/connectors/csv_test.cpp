#include <random>

#include "connectors/jobs.hpp"

namespace csv_test {

using osprey::Record;
using test::recordsOf;
using test::Sale;
using test::Sales;
using test::Strings;

TEST_CASE("CSV as people save it reads like a clean file") {
  test::Texts texts;
  for (const char* text : {
           "shop,amount\na,1.5\nb,2\n",
           "\xEF\xBB\xBFshop,amount\r\na,1.5\r\nb,2",
           "shop,amount\ra,1.5\rb,2\r",
           "shop\tamount\na\t1.5\nb\t2\n",
           "shop|amount\na|1.5\nb|2\n",
           "shop;amount\na;1,5\nb;2\n",
           "sep=^\r\nshop^amount\na^1.5\nb^2\n",
           "shop,amount,note\ra,1.5,\"x\ny\"\rb,2,z\r",
           "shop\u00A0,amount\na,1.5\nb,2\n",
           " SHOP , Amount \n a , 1.5 \nb, \"2\" \n",
           "\"shop\",\"amount\"\n\"a\",\"1,5\"\n\"\",\"\"\n\"b\",\"2\"\n",
           "\n\nshop,amount\n\n,\na,1.5\n  \nb,2\n,,,\n\n",
           "Sales, by \"shop\"\nExported 2024-03-14,,\n\nshop,amount\na,1.5\nb,2\n",
           "id,amount,note,shop\n1,1.5,\"x,\n\"\"y\"\"\",a\n2,2,5\" nail,b\n",
           "shop,amount,\na,1.5,\nb,2\n",
           "shop,amount\na,1.5\n\xEF\xBB\xBFshop,amount\nb,2\n",
       }) {
    CAPTURE(std::string{text});
    CHECK(recordsOf(texts.csv<Sale>(text)) == Sales{{"a", 1.5}, {"b", 2}});
  }
  CHECK(recordsOf(texts.csv<Sale>("")).empty());
  CHECK(recordsOf(texts.csv<Sale>("shop,amount")).empty());
}

TEST_CASE("a header that does not fit is refused with what it lacks, and options mend it") {
  test::Texts texts;
  const Sales one{{"a", 1}};
  const auto renamed = texts.csv<Sale>("Report\nshop,total\na,1\n");
  CHECK_REFUSED(recordsOf(renamed), "1.csv': the header on line 2 has no column 'amount'");
  CHECK(recordsOf(renamed.rename("Total", "amount")) == one);
  CHECK_REFUSED(recordsOf(renamed.rename("total", "amuont")), "no column 'amount'");
  CHECK(recordsOf(renamed.headerLine(2).columns({"shop", "amount"})) == one);
  CHECK_REFUSED(recordsOf(renamed.headerLine(9)), "there is no header on line 9");

  const auto bare = texts.csv<Sale>("a;1\n");
  CHECK_REFUSED(recordsOf(bare), "If the file has no header, give columns");
  CHECK(recordsOf(bare.columns({"shop", "amount"})) == one);
  CHECK_REFUSED(recordsOf(bare.columns({"shop", "total"})), "does not name 'amount'");

  const auto colons = texts.csv<Sale>("shop:amount\na:1\n");
  CHECK_REFUSED(recordsOf(colons), "give separator");
  CHECK(recordsOf(colons.separator(':')) == one);
  CHECK_REFUSED(recordsOf(colons.separator('"')), "cannot be a separator");
  CHECK_REFUSED(recordsOf(texts.csv<Sale>("shop,amount,amount\na,1,2\n")),
                "'amount' twice, as columns 2 and 3");
}

struct Order {
  std::string id;
  std::optional<std::string> note = "none";
  std::optional<int> limitPrice;
  std::optional<Sale> sale;
  std::vector<int> lots;
  bool operator==(const Order&) const = default;
};
OSPREY_FIELDS(Order, id, note, limitPrice, sale, lots);

TEST_CASE("optional fields may be empty or missing, and nested ones have dotted names") {
  test::Texts texts;
  using Orders = std::vector<Order>;
  CHECK(recordsOf(texts.csv<Order>("id,lots\n007,\n")) == Orders{{"007", "none", {}, {}, {}}});
  CHECK(recordsOf(texts.csv<Order>("ID,Note,Limit Price,sale.shop,sale.amount,lots\n"
                                   "1,,N/A,,,[]\n2,\"\",5,,2,\"[1,2]\"\n")) ==
        Orders{{"1", {}, {}, {}, {}}, {"2", "", 5, Sale{"", 2}, {1, 2}}});
  CHECK_REFUSED(recordsOf(texts.csv<Order>("id,sale.shop,sale.amount,lots\n1,a,,\n")),
                "line 2, column 'sale.amount': the cell is empty");
}

TEST_CASE("a Record takes its names from the header, and its values from the cells") {
  test::Texts texts;
  const auto source = texts.csv(
      "Sensors\n\nzip,n,x,on,at,took,quoted,,n\n"
      "01234,-5,2.5,true,2024-03-14 09:30:00,250ms,\"7\",,10.0.0.1\n");
  const Record expected = Record{}
                              .set("zip", "01234")
                              .set("n", -5)
                              .set("x", 2.5)
                              .set("on", true)
                              .set("at", test::opening)
                              .set("took", 250ms)
                              .set("quoted", "7")
                              .set("column_8", std::nullopt)
                              .set("n_9", "10.0.0.1");
  CHECK(recordsOf(source) == std::vector{expected});
  CHECK(recordsOf(source.asText({"x"})).at(0).get<std::string>("x") == "2.5");
  CHECK(recordsOf(texts.csv("name\nSmith, J\n")).at(0).get<std::string>("name") == "Smith, J");
  const Record unclear = recordsOf(texts.csv("on,day\nTRUE,03/04/2024\n")).at(0);
  CHECK(unclear.get<bool>("on"));
  CHECK_REFUSED(unclear.get<osprey::Timestamp>("day"), "dateOrder");
}

TEST_CASE("a Record's header is told from a title and from a row, or the choice is asked for") {
  test::Texts texts;
  const auto lastOf = [&](const char* text) {
    test::Capture errors{stderr};
    return recordsOf(texts.csv(text).skipBadRecords()).back();
  };
  const Record bob = Record{}.set("name", "Bob").set("city", "Oslo");
  for (const char* text : {
           "name,city\nAnn\nCy,Rome\nBob,Oslo\n",
           "name,city\nSmith, John,Paris\nAnn,Rome\nBob,Oslo\n",
           "name, city\nAnn,Rome\nBob,Oslo\n",
           "People,\nname,city\nBob,Oslo\n",
           "\"People\",\"\"\n\"name\",\"city\"\n\"Bob\",\"Oslo\"\n",
           "People, by city\nname;city\nAnn;Rome, Italy\nBob;Oslo\n",
           "People, March\n\nname,city\nAnn,1\nBob,Oslo\n",
           "sep=;\nname;city\nBob;Oslo\n",
       }) {
    CAPTURE(std::string{text});
    CHECK(lastOf(text) == bob);
  }
  CHECK(lastOf("a,b,\nx,y,z\np,q,r\n").get<std::string>("column_3") == "r");
  CHECK(lastOf("name,size 5\"\nAnn,big\nBob,small\n").get<std::string>("size 5\"") == "small");
  CHECK(lastOf("People\nland,2023,2024\nFR,1,2\nDE,3,4\n").get<int>("2024") == 4);
  CHECK(lastOf("Name;Price, EUR\na;1,5\nb;2,5\n").get<double>("Price, EUR") == 2.5);
  CHECK(lastOf("Made,2024-03-14,\na,b,c\nx,y,z\n").get<std::string>("c") == "z");
  CHECK(lastOf(",value\n0,a\n1,b\n").get<std::string>("value") == "b");
  CHECK(recordsOf(texts.csv("name\nSmith, J\nDoe, K\n")).size() == 2);
  CHECK_REFUSED(recordsOf(texts.csv("Sales, March\nname,v\na,1\n")), "headerLine(2)");
}

TEST_CASE("the configuration gives the options that the program does not") {
  test::Texts texts;
  const auto source = texts.csv<Sale>("shop:amount\ncaf\xE9:1,234\n");
  const auto config =
      osprey::Config::fromYaml("osprey.read: {separator: ':', encoding: latin1, decimalMark: ','}");
  CHECK(recordsOf(source, config) == Sales{{"café", 1.234}});
  CHECK(recordsOf(source.decimalMark('.'), config) == Sales{{"café", 1234}});
  CHECK_REFUSED(recordsOf(source, osprey::Config{}.set("osprey.read.dateorder", 1)),
                "did you mean osprey.read.dateOrder?");
  CHECK_REFUSED(recordsOf(source, osprey::Config{}.set("osprey.read.dateOrder", 1)),
                "DayFirst or MonthFirst");
}

TEST_CASE("tasks share a large file, with quoted line breaks whole and lines counted right") {
  test::Texts texts;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::string text = "shop,amount\n";
    Sales sales;
    while (text.size() < 3'500'000) {
      // Each line within the quotes would be a good row.
      Sale sale{"", static_cast<double>(sales.size())};
      for (auto lines = random() % 300; lines > 0; --lines)
        sale.shop += std::string(200, 'x') + ",1\n";
      text += '"' + sale.shop + "\"," + std::to_string(sales.size()) + '\n';
      sales.push_back(sale);
    }
    const osprey::Config config = test::withParallelism(1 + seed);
    Sales read = recordsOf(texts.csv<Sale>(text), config);
    std::ranges::sort(read, {}, &Sale::amount);
    CHECK((read == sales));
    const std::string place = "line " + std::to_string(std::ranges::count(text, '\n') + 1) + ',';
    CHECK_REFUSED(recordsOf(texts.csv<Sale>(text + "a,b\n"), config), place.c_str());
  }
}

TEST_CASE("a single column whose cells hold another separator reads back as one column") {
  test::Texts texts;
  const auto records = recordsOf(texts.csv("tags\nred;green\nblue;black\n").separator(','));
  test::writeAll(records, osprey::writeCsv(texts.path("out.csv")));
  CHECK(texts.read("out.csv") == "tags\n\"red;green\"\n\"blue;black\"\n");
  CHECK(recordsOf(osprey::readCsv<osprey::Record>(texts.path("out.csv"))) == records);
}

}  // namespace csv_test
