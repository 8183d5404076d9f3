import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.java.tuple.Tuple3;

/** One task's share of the answer, which it adds to the totals when it closes. */
final class Checksum implements SinkWriter<Tuple3<Long, Long, Long>> {
  private static final AtomicLong ALL_ROWS = new AtomicLong();
  private static final AtomicLong WHOLE_SUM = new AtomicLong();

  private long rows;
  private long sum;

  static String totals() {
    return "rows=" + ALL_ROWS + " checksum=" + Long.toUnsignedString(WHOLE_SUM.get());
  }

  @Override
  public void write(Tuple3<Long, Long, Long> row, Context context) {
    ++rows;
    sum += Event.mix(row.f2 + Event.mix(row.f1 + Event.mix(row.f0)));
  }

  @Override
  public void flush(boolean endOfInput) {}

  @Override
  public void close() {
    ALL_ROWS.addAndGet(rows);
    WHOLE_SUM.addAndGet(sum);
  }
}
