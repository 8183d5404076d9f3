import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.source.ReaderOutput;

/** The job of tests/bench/latency.cpp, which describes it. */
public final class Latency {
  private static final String USAGE = "usage: Latency RATE SECONDS [BUFFER_TIMEOUT_MS [busy]]";
  private static final long SECOND = 1_000_000_000;
  private static final int WARM_UP_RATE = 100_000;
  private static final int KEYS = 1000;

  // By the index of the record, in nanoseconds.
  private static long[] scheduled;
  private static long[] arrived;

  private static final class Paced extends Generator {
    private final int warmUp;
    private final int rate;
    private final boolean sleeps;
    private int next;
    private int first;
    private int pace = WARM_UP_RATE;
    private long origin;

    Paced(int warmUp, int rate, boolean sleeps) {
      this.sleeps = sleeps;
      this.warmUp = warmUp;
      this.rate = rate;
    }

    @Override
    boolean step(int task, int tasks, ReaderOutput<Long> output) {
      if (next == 0) origin = System.nanoTime();
      if (next == warmUp) {
        origin = System.nanoTime() + SECOND;
        first = next;
        pace = rate;
      }
      long due = origin + (next - first) * SECOND / pace;
      for (long early; (early = due - System.nanoTime()) > 0; ) {
        if (sleeps) LockSupport.parkNanos(early);
      }
      scheduled[next] = due;
      output.collect((long) next);
      return ++next < scheduled.length;
    }
  }

  private static final class Arrivals implements SinkWriter<Long> {
    @Override
    public void write(Long index, Context context) {
      arrived[index.intValue()] = System.nanoTime();
    }

    @Override
    public void flush(boolean endOfInput) {}

    @Override
    public void close() {}
  }

  private static void report(int measured) {
    long[] delays = new long[measured];
    int first = arrived.length - measured;
    Arrays.setAll(delays, i -> arrived[first + i] - scheduled[first + i]);
    Arrays.sort(delays);
    if (delays[0] < 0) throw new IllegalStateException("a record did not arrive");
    System.out.println(
        "p50=" + milliseconds(delays, 500)
            + " p99=" + milliseconds(delays, 990)
            + " p99.9=" + milliseconds(delays, 999));
  }

  private static double milliseconds(long[] sorted, long thousandths) {
    return sorted[(int) (sorted.length * thousandths / 1000)] / 1e6;
  }

  public static void main(String[] args) throws Exception {
    if (args.length < 2 || args.length > 4) {
      System.err.println(USAGE);
      System.exit(2);
    }
    int rate = Integer.parseInt(args[0]);
    int seconds = Integer.parseInt(args[1]);
    int warmUp = WARM_UP_RATE * seconds;
    int measured = rate * seconds;
    scheduled = new long[warmUp + measured / 4 + measured];
    arrived = new long[scheduled.length];

    var cluster = Cluster.current();
    boolean isBusy = args.length == 4;
    if (args.length >= 3) cluster.setBufferTimeout(Long.parseLong(args[2]));
    cluster
        .fromSource(new Paced(warmUp, rate, !isBusy), WatermarkStrategy.noWatermarks(), "paced")
        .setParallelism(1)
        .keyBy(index -> index % KEYS, Types.LONG)
        .sinkTo(context -> new Arrivals())
        .setParallelism(isBusy ? 1 : 2);
    cluster.execute();
    report(measured);
  }
}
