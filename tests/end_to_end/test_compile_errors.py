"""Compiles common mistakes. The first error of each must be Osprey's own, and the output short."""

import re
import subprocess
import unittest

from harness import BUILD, CXX, ROOT, TIMEOUT, Case

PRELUDE = """
#include <osprey/kafka.hpp>
#include <osprey/plugin.hpp>
#include <osprey/tables.hpp>
struct Sale { std::string shop; double amount; };
struct Coded { char code[4]; };
struct Special : Sale { int extra; };
struct [[gnu::packed]] Packed { char kind; int price; };
struct Flags { unsigned a : 1; unsigned b : 1; };
class Secret { public: int get() const { return value; } private: int value = 0; };
struct Vault { Secret secret; };
OSPREY_FIELDS(Vault, secret);
struct Handle { int descriptor; };
OSPREY_OPAQUE(Handle);
struct Label { std::string_view text; };
struct NoMerge { int create(); void add(int&, const Sale&); int result(int); };
struct ByValue { int create(); void add(int&, const Sale&); void merge(int, int); int result(int); };
struct Locked { std::mutex mutex; void write(Sale); };
struct Counting { void write(Sale); private: int state = 0; };
struct Forgetful { char code[4]; int venue; };
OSPREY_FIELDS(Forgetful, code);
struct Built { Built() {} double price; int size; int venue; };
OSPREY_FIELDS(Built, price, size);
struct Partly { int id; int venue; };
OSPREY_FIELDS(Partly, id);
struct BadSetup { void setup(); void write(Sale); };
"""

MISTAKES = {
    "sales.map([](int n) { return n; }).print()": "map needs a callable that takes the stream's record",
    "sales.map([](const Sale&) {})": "map needs a callable that returns the new record",
    "sales.filter([](int) { return true; }).print()": "filter needs a callable that takes",
    "sales.filter([](const Sale&) {}).print()": "filter needs a callable that returns whether to keep",
    "sales.peek([](Sale&) {})": "peek needs a callable",
    "sales.flatMap([](const Sale&) { return 1; })": "returns a range or an optional",
    "sales.flatMap<int>([](Sale, osprey::Collector<long>&) {})": "flatMap<U> needs a callable",
    "sales.groupByKey(&Sale::shop).inTimeOrder([](int n) { return n; })": "inTimeOrder needs a member pointer",
    "env.plugins().addSink<Secret>({})": "a sink plugin needs StreamConsumer build",
    "sales.map([](const Sale&) { return Secret{}; }).to(osprey::publish({}))": "a named stream must be encodable",
    "sales.mapAsync<int>([](Sale) { return 1; })": "mapAsync<U> needs a callable",
    "sales.broadcast().readyAfter([](int) { return true; })": "readyAfter needs a member pointer",
    "sales.groupByKey(&Sale::shop).latest().count()": "this would count each change as a new one",
    "sales.groupByKey(&Sale::shop).latest().print()": "is a table and not a stream of records",
    "sales.groupByKey(&Sale::shop).latest().to(osprey::writeJsonLines({}))": "needs a sink that can replace and delete",
    "sales.groupByKey(&Sale::shop).latest().join(sales)": "joins only another Changelog",
    "sales.groupByKey(&Sale::shop).join(sales.groupByKey(&Sale::shop).latest())": "a stream cannot join a Changelog",
    "sales.groupByKey(&Sale::shop).latest().regroup(&Sale::shop).running(osprey::last())": "have no event time",
    "sales.ofType<int>()": "ofType<U> needs a stream of std::variant",
    "sales.tryMap([](int n) { return n; })": "tryMap needs a callable",
    "sales.transform<int>(Secret{})": "transform<U> needs a bolt",
    "sales.forEach([](int) {})": "forEach needs a callable",
    "sales.to([](Sale) {})": "to needs a sink",
    "sales.to(BadSetup{})": "setup must be setup(TaskContext&)",
    "sales.mapWithState(0, [](int& n, const Sale&) { return ++n; }).print()": "state needs a key",
    "sales.count().print()": "state needs a key",
    "keyed.map(&Sale::amount).reduce(std::plus{})": "state needs a key",
    "keyed.mapWithState(0, [](double& n, const Sale&) { return n; })": "U(State&, T)",
    "keyed.mapWithState(0, [](int n, const Sale&) { return ++n; })": "by reference",
    "keyed.reduce([](int a, int b) { return a + b; })": "reduce needs a callable",
    "keyed.aggregate(ByValue{})": "by reference, or return the new one",
    'sales.to(osprey::writeTable("t"))': "writeTable needs a stream of KeyValue or Pane",
    'osprey::Table<Partly, int>{"t"}': "must name every member",
    'osprey::Table<int, std::vector<Partly>>{"t"}.put(1, {})': "must name every member",
    'env.from(std::vector<osprey::KeyValue<int, Partly>>{}).to(osprey::writeTable("t"))': "must name every member",
    'lookUp(sales, osprey::TableCache<int, int>{"t", {}}, [](int n) { return n; })': "lookUp needs a callable",
    'sales.to(osprey::writeKafka("b", "t").key([](int n) { return n; }))': "key needs a callable",
    "sales.to(Locked{})": "must be movable",
    "sales.window(osprey::globalWindow())": "state needs a key",
    "sales.eventTime(&Sale::amount)": "eventTime needs a member pointer",
    "keyed.window(10)": "this needs a window",
    "keyed.window(osprey::globalWindow()).trigger(osprey::everyCount(1))": "trigger needs atWatermark()",
    "keyed.join(sales.groupByKey(&Sale::shop))": "keys of the same type",
    "keyed.process<int>(Secret{})": "process<U> needs a struct",
    "keyed.aggregate(NoMerge{})": "merge(acc, other)",
    "keyed.aggregate(osprey::sum(&Label::text))": "this aggregator needs a member pointer",
    "keyed.aggregate(osprey::sum())": "sum needs a number, a duration, or a type with an operator+",
    "keyed.aggregate(osprey::mean(&Sale::shop))": "mean needs a number",
    "sales.to(Counting{})": "so that must be public",
    "sales.groupByKey([](const Sale&) { return Forgetful{}; })": "OSPREY_FIELDS leaves out a member",
    'osprey::Record{}.set("id", __int128{})': "a number of up to 64 bits",
    "env.from(std::vector<Secret>{}).aggregateAll(osprey::maxima(&Secret::get))": "minima and maxima need a record",
    "sales.groupByKey(&Label::text)": "groupByKey needs member pointers",
    "sales.groupByKey([](const Sale&) { return Secret{}; }).count()": "specialise osprey::Codec",
    "sales.groupByKey([](const Sale&) { return Packed{}; })": "specialise osprey::Codec",
    "sales.groupByKey([](const Sale&) { return Flags{}; })": "specialise osprey::Codec",
    "sales.groupByKey([](const Sale&) { return Coded{}; })": "name its fields with OSPREY_FIELDS",
    "sales.groupByKey([](const Sale&) { return std::vector<Special>{}; })": "OSPREY_FIELDS",
    "sales.groupByKey([](const Sale&) { return Handle{}; })": "OSPREY_OPAQUE says never to encode",
    'sales.groupBy("shop")': "groupBy needs records with field names",
    "sales.merge(env.from({1})).print()": "merge needs streams of the same record type",
    "sales.map([](const Sale& s) { return std::string_view{s.shop}; }).print()": "a record must own its data",
    "sales.map([](const Sale& s) { return Label{s.shop}; })": "a record must own its data",
    "env.from(std::vector<std::span<int>>{})": "a record must own its data",
    'env.from("file.txt")': "from(readLines(path))",
    "env.from(1)": "from needs a range",
    "env.generate(1, [] { return 1; })": "generate needs a callable",
    "env.from(std::vector<Secret>{}).print()": "operator<<",
    'env.from(std::vector<Secret>{}).to(osprey::writeLines())': "operator<<",
    'osprey::readCsv<Sale>("f")': "named with OSPREY_FIELDS",
    'osprey::readJsonLines<Sale>("f")': "named with OSPREY_FIELDS",
    "sales.to(osprey::writeCsv())": "named with OSPREY_FIELDS",
    "sales.to(osprey::writeJsonLines())": "named with OSPREY_FIELDS",
    'env.from(osprey::readCsv<Vault>("f"))': "CSV and JSON hold numbers",
    "env.from(std::vector<Vault>{}).to(osprey::writeJsonLines())": "CSV and JSON hold numbers",
}


class Mistakes(Case):
    def compile(self, *args):
        includes = [f"-I{folder}" for folder in [*ROOT.glob("*/include"), *ROOT.glob("*/*/include"), BUILD / "dsl/include"]]
        command = [CXX, "-std=c++20", *includes, *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)

    def check(self, prelude, statement):
        source = self.write(
            "mistake.cpp",
            "void build(osprey::Environment& env, osprey::StreamProducer<Sale> sales,\n"
            f"           osprey::KeyedStreamProducer<int, Sale> keyed) {{\n  (void){statement};\n}}\n",
        )
        return self.compile("-fsyntax-only", "-include", prelude, source)

    def test_each_mistake(self):
        prelude = self.write("prelude.hpp", PRELUDE)
        precompiled = self.compile("-x", "c++-header", prelude, "-o", f"{prelude}.gch")
        self.assertEqual(precompiled.returncode, 0, precompiled.stderr)
        for statement, message in MISTAKES.items():
            with self.subTest(statement):
                output = self.check(prelude, statement).stderr
                first = re.search(r"error: .*", output)
                self.assertTrue(first and "osprey: " in first[0] and message in first[0], output)
                self.assertLess(len(output.splitlines()), 30, output)

        # Only the compiler can see a small member that a class omits.
        output = self.check(prelude, "env.from(std::vector<Built>{})").stderr
        self.assertRegex(output, r"(?s)(ospreyFieldsMustNameEveryMember.*decomposes into 3|decomposes into 3.*ospreyFieldsMustNameEveryMember)")

        # A type that cannot be a key can still flow.
        types = "Coded, Special, Packed, Flags, Secret, Handle, Forgetful"
        result = self.check(prelude, f"env.from(std::vector<std::tuple<{types}>>{{}}).shuffle().forEach([](auto&&) {{}})")
        self.assertEqual(result.stderr, "")


if __name__ == "__main__":
    unittest.main()
