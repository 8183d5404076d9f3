import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.DataType;

/** The connector `nexmark`. With the options `events` and `rate` it gives those, and without them the side table. */
public final class NexmarkTables implements DynamicTableSourceFactory {
  /** The `nanoTime` of the first event since this was set to 0. */
  static final AtomicLong FIRST_EVENT = new AtomicLong();

  @Override
  public String factoryIdentifier() {
    return "nexmark";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    Map<String, String> options = context.getCatalogTable().getOptions();
    if (!options.containsKey("events")) return new Side();
    return new Events(Long.parseLong(options.get("events")), Double.parseDouble(options.get("rate")), context.getPhysicalRowDataType());
  }

  /** The tasks take blocks of indices in turns, as Osprey's do. */
  private static final class Indices extends Generator {
    private static final long BLOCK = 1024;
    private final long count;
    private long round;

    Indices(long count) {
      this.count = count;
    }

    @Override
    boolean step(int task, int tasks, ReaderOutput<Long> output) {
      if (round == 0) FIRST_EVENT.compareAndSet(0, System.nanoTime());
      long first = (round++ * tasks + task) * BLOCK;
      for (long index = first; index < Math.min(first + BLOCK, count); ++index) output.collect(index);
      return first < count;
    }
  }

  private record Events(long count, double rate, DataType type) implements ScanTableSource {
    @Override
    public ChangelogMode getChangelogMode() {
      return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
      TypeInformation<RowData> rows = context.createTypeInformation(type);
      double perSecond = rate;
      return new DataStreamScanProvider() {
        @Override
        public DataStream<RowData> produceDataStream(ProviderContext provider, StreamExecutionEnvironment cluster) {
          return cluster
              .fromSource(new Indices(count), WatermarkStrategy.noWatermarks(), "indices")
              .map(index -> NexmarkEvents.at(index, perSecond), rows);
        }

        @Override
        public boolean isBounded() {
          return false;
        }
      };
    }

    @Override
    public DynamicTableSource copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "events";
    }
  }

  public static final class SideLookup extends LookupFunction {
    private static final StringData[] LABELS = new StringData[10_000];

    static {
      for (int key = 0; key < LABELS.length; ++key) LABELS[key] = StringData.fromBytes(Integer.toString(key).getBytes());
    }

    @Override
    public Collection<RowData> lookup(RowData key) {
      return List.of(GenericRowData.of(key.getLong(0), LABELS[(int) key.getLong(0)]));
    }
  }

  private record Side() implements LookupTableSource {
    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
      return LookupFunctionProvider.of(new SideLookup());
    }

    @Override
    public DynamicTableSource copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "side";
    }
  }
}
