import static org.apache.flink.api.common.typeinfo.Types.LONG;
import static org.apache.flink.api.common.typeinfo.Types.TUPLE;

import java.util.Arrays;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/** The job `random` of tests/bench/state.cpp, with its state in RocksDB. */
public final class StateOnDisk {
  /** RocksDB much as Osprey sets it up. */
  private static final Map<String, String> TUNED =
      Map.of(
          "state.backend.rocksdb.use-bloom-filter", "true",
          "state.backend.rocksdb.memory.partitioned-index-filters", "true",
          "state.backend.rocksdb.writebuffer.size", "8m",
          "state.backend.rocksdb.compression.per.level", "NO_COMPRESSION");

  private static final class RunningCount
      extends RichFlatMapFunction<Long, Tuple3<Long, Long, Long>> {
    private transient ValueState<long[]> saved;

    @Override
    public void open(OpenContext unused) {
      saved = getRuntimeContext().getState(new ValueStateDescriptor<>("state", long[].class));
    }

    @Override
    public void flatMap(Long key, Collector<Tuple3<Long, Long, Long>> rows) throws Exception {
      long[] stored = saved.value();
      long[] state = stored == null ? new long[8] : stored;
      long count = ++state[0];
      Arrays.setAll(state, i -> i == 0 ? count : Event.mix(key + count + i));
      saved.update(state);
      if (count % 4 == 0) rows.collect(Tuple3.of(key, count, 0L));
    }
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 4) {
      System.err.println("usage: StateOnDisk KEYS RECORDS MEMORY default|tuned");
      System.exit(2);
    }
    long keys = Long.parseLong(args[0]);
    var settings = args[3].equals("tuned") ? Configuration.fromMap(TUNED) : new Configuration();
    settings.setString("state.backend.type", "rocksdb");
    settings.setString("taskmanager.memory.managed.size", args[2]);
    var cluster = Cluster.current(settings);
    cluster
        .fromSource(
            new Throughput.Indices(Long.parseLong(args[1])),
            WatermarkStrategy.noWatermarks(),
            "indices")
        .map(index -> Event.key(index, keys))
        .keyBy(key -> key, LONG)
        .flatMap(new RunningCount(), TUPLE(LONG, LONG, LONG))
        .flatMap(new Checksum())
        .sinkTo(new DiscardingSink<>());
    var job = cluster.execute();
    System.out.println(Checksum.totals(job) + " seconds=" + job.getNetRuntime() / 1e3);
  }
}
