import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.util.Collector;

/** One task's share of the answer. It emits nothing, and Flink adds the shares up at the end. */
final class Checksum extends RichFlatMapFunction<Tuple3<Long, Long, Long>, Long> {
  private final LongCounter rows = new LongCounter();
  private final LongCounter sum = new LongCounter();

  static String totals(JobExecutionResult job) {
    long whole = job.getAccumulatorResult("checksum");
    return "rows=" + job.getAccumulatorResult("rows") + " checksum=" + Long.toUnsignedString(whole);
  }

  @Override
  public void open(OpenContext unused) {
    getRuntimeContext().addAccumulator("rows", rows);
    getRuntimeContext().addAccumulator("checksum", sum);
  }

  @Override
  public void flatMap(Tuple3<Long, Long, Long> row, Collector<Long> nothing) {
    rows.add(1L);
    sum.add(Event.mix(row.f2 + Event.mix(row.f1 + Event.mix(row.f0))));
  }
}
