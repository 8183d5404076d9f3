import static org.apache.flink.api.common.typeinfo.Types.LONG;
import static org.apache.flink.api.common.typeinfo.Types.TUPLE;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.IterativeCondition;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** The job of tests/bench/patterns.cpp, on Flink's CEP library. A login is its index. */
public final class Patterns {
  private static final long USERS = 10_000;

  private static long percentile(long login) {
    return (Event.mix(login) >>> 32) % 100;
  }

  private static long host(long login) {
    return Event.mix(login) >>> 62;
  }

  private static boolean isFailure(long login) {
    return percentile(login) < 10;
  }

  private static boolean isConfirmation(long login) {
    return percentile(login) >= 95;
  }

  private static final class SuccessFromAnotherHost extends IterativeCondition<Long> {
    @Override
    public boolean filter(Long login, Context<Long> soFar) throws Exception {
      if (isFailure(login) || isConfirmation(login)) return false;
      long last = 0;
      for (long failure : soFar.getEventsForPattern("failed")) last = failure;
      return host(login) != host(last);
    }
  }

  private static Tuple3<Long, Long, Long> row(Map<String, List<Long>> steps) {
    long first = steps.get("failed").get(0);
    return Tuple3.of(Event.key(first, USERS), first, steps.get("success").get(0));
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: Patterns RECORDS");
      System.exit(2);
    }
    var takeover =
        Pattern.<Long>begin("failed")
            .where(SimpleCondition.of(Patterns::isFailure))
            .times(3)
            .followedBy("success")
            .where(new SuccessFromAnotherHost())
            .notFollowedBy("confirmed")
            .where(SimpleCondition.of(Patterns::isConfirmation))
            .within(Duration.ofMinutes(5));
    var cluster = Cluster.current();
    var logins =
        cluster
            .fromSource(
                new Throughput.Indices(Long.parseLong(args[0])),
                WatermarkStrategy.noWatermarks(),
                "indices")
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<Long>forMonotonousTimestamps()
                    .withTimestampAssigner((login, none) -> 2 * login))
            .keyBy(login -> Event.key(login, USERS), LONG);
    CEP.pattern(logins, takeover)
        .select(Patterns::row, TUPLE(LONG, LONG, LONG))
        .flatMap(new Checksum())
        .sinkTo(new DiscardingSink<>());
    var job = cluster.execute();
    System.out.println(Checksum.totals(job) + " seconds=" + job.getNetRuntime() / 1e3);
  }
}
