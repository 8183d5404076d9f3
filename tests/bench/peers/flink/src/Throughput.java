import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.apache.flink.api.common.typeinfo.Types.LONG;
import static org.apache.flink.api.common.typeinfo.Types.STRING;
import static org.apache.flink.api.common.typeinfo.Types.TUPLE;
import static org.apache.flink.api.common.typeinfo.Types.VALUE;

import java.util.Map;
import java.util.StringTokenizer;
import java.util.function.Function;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.WindowedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.types.LongValue;
import org.apache.flink.util.Collector;

/** The benchmark workloads on Flink's DataStream API. */
public final class Throughput {
  private static final String USAGE =
      "usage: Throughput ads|keyed|sliding|session|join N | words FILE";
  private static final TypeInformation<Tuple3<Long, Long, Long>> ROW = TUPLE(LONG, LONG, LONG);
  private static final Map<String, Function<DataStream<Long>, DataStream<Tuple3<Long, Long, Long>>>>
      GENERATED =
          Map.of(
              "ads", Throughput::ads,
              "keyed", Throughput::keyed,
              "sliding", Throughput::sliding,
              "session", Throughput::session,
              "join", Throughput::join);

  /** The indices of the events, with their times. The tasks take turns at runs of them. */
  static final class Indices extends Generator {
    private static final long RUN = 1024;
    private final long count;
    private long turns;

    Indices(long count) {
      this.count = count;
    }

    @Override
    boolean step(int task, int tasks, ReaderOutput<Long> output) {
      long index = (turns++ * tasks + task) * RUN;
      for (long stop = Math.min(index + RUN, count); index < stop; ++index) {
        output.collect(index, Event.time(index));
      }
      output.emitWatermark(new Watermark(Event.time(index) - 1));
      return index < count;
    }
  }

  private static final class RunningCount
      extends RichFlatMapFunction<Long, Tuple3<Long, Long, Long>> {
    private transient ValueState<LongValue> seen;

    @Override
    public void open(OpenContext unused) {
      seen = getRuntimeContext().getState(new ValueStateDescriptor<>("seen", LongValue.class));
    }

    @Override
    public void flatMap(Long key, Collector<Tuple3<Long, Long, Long>> rows) throws Exception {
      LongValue stored = seen.value();
      LongValue count = stored == null ? new LongValue() : stored;
      count.setValue(count.getValue() + 1);
      seen.update(count);
      if (count.getValue() % 8 == 0) rows.collect(Tuple3.of(key, count.getValue(), 0L));
    }
  }

  private static DataStream<Tuple2<Long, Long>> amounts(DataStream<Long> indices, long keys) {
    return indices.map(i -> Tuple2.of(Event.key(i, keys), Event.amount(i)), TUPLE(LONG, LONG));
  }

  private static <T> DataStream<Tuple3<Long, Long, Long>> totals(
      WindowedStream<T, Long, TimeWindow> windows, Total<T> total) {
    return windows.aggregate(
        total,
        (Long key, TimeWindow span, Iterable<Long> one, Collector<Tuple3<Long, Long, Long>> rows) ->
            one.forEach(value -> rows.collect(Tuple3.of(key, span.getStart(), value))),
        VALUE(LongValue.class),
        ROW);
  }

  private static DataStream<Tuple3<Long, Long, Long>> ads(DataStream<Long> indices) {
    var campaigns = indices.filter(Event::isView).map(Event::campaign).keyBy(id -> id, LONG);
    return totals(campaigns.window(TumblingEventTimeWindows.of(ofSeconds(10))), Total.count());
  }

  private static DataStream<Tuple3<Long, Long, Long>> keyed(DataStream<Long> indices) {
    var keys = indices.map(i -> Event.key(i, 1_000_000)).keyBy(key -> key, LONG);
    return keys.flatMap(new RunningCount());
  }

  private static DataStream<Tuple3<Long, Long, Long>> sliding(DataStream<Long> indices) {
    var pairs = amounts(indices, 10_000).keyBy(pair -> pair.f0, LONG);
    var windows = pairs.window(SlidingEventTimeWindows.of(ofSeconds(60), ofSeconds(2)));
    return totals(windows, new Total<>(pair -> pair.f1));
  }

  private static DataStream<Tuple3<Long, Long, Long>> session(DataStream<Long> indices) {
    var keys = indices.map(i -> Event.key(i, 200_000)).keyBy(key -> key, LONG);
    return totals(keys.window(EventTimeSessionWindows.withGap(ofMillis(5001))), Total.count());
  }

  private static DataStream<Tuple3<Long, Long, Long>> join(DataStream<Long> indices) {
    return amounts(indices.filter(i -> (i & 1) == 0), 500_000)
        .join(amounts(indices.filter(i -> (i & 1) == 1), 500_000))
        .where(even -> even.f0, LONG)
        .equalTo(odd -> odd.f0, LONG)
        .window(TumblingEventTimeWindows.of(ofSeconds(10)))
        .apply((even, odd) -> Tuple3.of(even.f0, even.f1, odd.f1), ROW);
  }

  private static void split(String line, Collector<String> words) {
    for (var rest = new StringTokenizer(line, " "); rest.hasMoreTokens(); ) {
      words.collect(rest.nextToken());
    }
  }

  private static void report(
      String word, TimeWindow all, Iterable<Long> one, Collector<Tuple3<Long, Long, Long>> rows) {
    long hash = word.chars().asLongStream().reduce(0, (sum, letter) -> sum * 131 + letter);
    one.forEach(count -> rows.collect(Tuple3.of(hash, count, 0L)));
  }

  /** All lines have one time, so they share a window, which fires when the file ends. */
  private static DataStream<Tuple3<Long, Long, Long>> words(
      StreamExecutionEnvironment cluster, Path file) {
    return cluster
        .fromSource(
            FileSource.forRecordStreamFormat(new TextLineInputFormat(), file).build(),
            WatermarkStrategy.<String>noWatermarks().withTimestampAssigner((line, none) -> 0),
            "text")
        .flatMap(Throughput::split, STRING)
        .keyBy(word -> word, STRING)
        .window(TumblingEventTimeWindows.of(ofSeconds(1)))
        .aggregate(Total.count(), Throughput::report, VALUE(LongValue.class), ROW);
  }

  private static DataStream<Tuple3<Long, Long, Long>> workload(
      StreamExecutionEnvironment cluster, String name, String given) {
    if (name.equals("words")) return words(cluster, new Path(given));
    var source = new Indices(Long.parseLong(given));
    var indices = cluster.fromSource(source, WatermarkStrategy.noWatermarks(), "indices");
    return GENERATED.get(name).apply(indices);
  }

  private static boolean understood(String[] args) {
    if (args.length != 2) return false;
    return args[0].equals("words") || GENERATED.containsKey(args[0]) && args[1].matches("\\d+");
  }

  public static void main(String[] args) throws Exception {
    if (!understood(args)) {
      System.err.println(USAGE);
      System.exit(2);
    }
    var cluster = Cluster.current();
    workload(cluster, args[0], args[1]).flatMap(new Checksum()).sinkTo(new DiscardingSink<>());
    if (Cluster.isRemote(cluster)) {
      cluster.executeAsync(args[0]);
      return;
    }
    var job = cluster.execute();
    // This leaves out the start of the JVM and of the cluster.
    System.out.println(Checksum.totals(job) + " seconds=" + job.getNetRuntime() / 1e3);
  }
}
