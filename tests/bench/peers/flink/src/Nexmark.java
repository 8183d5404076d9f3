import java.io.PrintWriter;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs a query of nexmark.sql twice. The first run writes its changes to FILE, each after a + or a -,
 * and warms the JVM up. The second is timed from its first event, and discards its rows as the suite does.
 */
public final class Nexmark {
  private static final String USAGE = "usage: Nexmark QUERY CHECKED_EVENTS CHECKED_RATE FILE TIMED_EVENTS TIMED_RATE";

  /** From the suite's flink-conf.yaml, but for the memory, which it gives to each process of a cluster. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "state.backend.type", "rocksdb",
          "table.exec.mini-batch.enabled", "true",
          "table.exec.mini-batch.allow-latency", "2s",
          "table.exec.mini-batch.size", "50000",
          "table.optimizer.distinct-agg.split.enabled", "true",
          "taskmanager.memory.managed.size", "2700m",
          "taskmanager.memory.network.min", "256m",
          "taskmanager.memory.network.max", "256m",
          "table.local-time-zone", "UTC");

  public static final class CountOfC extends ScalarFunction {
    public long eval(String text) {
      long count = 0;
      for (int at = 0; at < text.length(); ++at) count += text.charAt(at) == 'c' ? 1 : 0;
      return count;
    }
  }

  private static Table query(String name, String events, String rate) throws Exception {
    String script = new String(Nexmark.class.getResourceAsStream("/nexmark.sql").readAllBytes(), StandardCharsets.UTF_8);
    var tables = StreamTableEnvironment.create(Cluster.current(Configuration.fromMap(SETTINGS)));
    tables.createTemporarySystemFunction("count_of_c", CountOfC.class);
    String lag = BigDecimal.valueOf(NexmarkEvents.disorder(Double.parseDouble(rate)), 3).toString();
    String[] parts = script.replace("$lag", lag).replace("$events", events).replace("$rate", rate).split("(?m)^-- query ");
    for (String statement : parts[0].strip().split(";")) tables.executeSql(statement);
    for (String part : parts) {
      if (part.startsWith(name + "\n")) return tables.sqlQuery(part.substring(name.length()));
    }
    throw new IllegalArgumentException("there is no query " + name);
  }

  /** As Osprey prints it. */
  private static String text(Object value) {
    if (value instanceof LocalDateTime time) return time.toInstant(ZoneOffset.UTC).toString();
    if (value instanceof BigDecimal number) return number.stripTrailingZeros().toPlainString();
    return String.valueOf(value);
  }

  private static void writeChanges(Table table, String path) throws Exception {
    try (CloseableIterator<Row> rows = table.execute().collect(); PrintWriter file = new PrintWriter(path)) {
      rows.forEachRemaining(
          row -> {
            boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
            file.print(adds ? '+' : '-');
            file.println(IntStream.range(0, row.getArity()).mapToObj(i -> text(row.getField(i))).collect(Collectors.joining(" ")));
          });
    }
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 6) {
      System.err.println(USAGE);
      System.exit(2);
    }
    writeChanges(query(args[0], args[1], args[2]), args[3]);
    NexmarkTables.FIRST_EVENT.set(0);
    query(args[0], args[4], args[5]).executeInsert(TableDescriptor.forConnector("blackhole").build()).await();
    System.out.println("seconds=" + (System.nanoTime() - NexmarkTables.FIRST_EVENT.get()) / 1e9);
    System.exit(0);
  }
}
