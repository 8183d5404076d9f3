package osprey.flink;

import static org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.KeyGroupStatePartitionStreamProvider;
import org.apache.flink.runtime.state.KeyedStateCheckpointOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import osprey.flink.Frame.Kind;

/**
 * Represents one of Osprey's operators in Flink, with its name, its counts and its saved state.
 * State is stored by operator and not by stage, because another parallelism gives other stages.
 */
class ProxyOperator extends AbstractStreamOperator<byte[]>
    implements OneInputStreamOperator<byte[], byte[]> {
  /** Stands in place of a key group, for state that has no keys. */
  private static final int UNKEYED = -1;

  /** Stands in place of a key group's length, if its bytes are in chunks that have their own. */
  private static final int CHUNKED = -1;

  final ChainContext chain = ChainContext.current();

  /**
   * The restored state, until the head operator sends it to the peer. Later it has the frames for
   * the snapshot that is about to be taken.
   */
  final StateSpool spool;

  private final int place;
  private final Counter dropped;
  private ListState<byte[]> unkeyed;

  ProxyOperator(StreamOperatorParameters<byte[]> parameters, int place) {
    super(parameters);
    this.place = place;
    spool =
        new StateSpool(
            getContainingTask().getEnvironment().getTaskManagerInfo().getTmpDirectories()[0]);
    dropped = getMetricGroup().counter("numRecordsDropped");
    chain.operators.put(place, this);
  }

  /** Sets the metrics to counts of records. Flink would count frames, and each frame is a batch. */
  void count(long in, long out, long drops) {
    set(getMetricGroup().getIOMetricGroup().getNumRecordsInCounter(), in);
    set(getMetricGroup().getIOMetricGroup().getNumRecordsOutCounter(), out);
    set(dropped, drops);
  }

  static void set(Counter counter, long value) {
    counter.inc(value - counter.getCount());
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    unkeyed =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("osprey", BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
    for (byte[] entry : unkeyed.get()) {
      spool.add(Frame.of(Kind.RESTORED, place, UNKEYED, entry));
    }
    if (getKeyedStateBackend() == null) {
      return;
    }
    for (KeyGroupStatePartitionStreamProvider group : context.getRawKeyedStateInputs()) {
      DataInputStream in = new DataInputStream(group.getStream());
      int length = in.readInt();
      if (length != CHUNKED) {
        restoreChunk(group.getKeyGroupId(), in, length);
        continue;
      }
      while ((length = in.readInt()) > 0) {
        restoreChunk(group.getKeyGroupId(), in, length);
      }
    }
  }

  private void restoreChunk(int group, DataInputStream in, int length) throws IOException {
    byte[] chunk = new byte[length];
    in.readFully(chunk);
    spool.add(Frame.of(Kind.RESTORED, place, group, chunk));
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    List<byte[]> entries = new ArrayList<>();
    spool.take(UNKEYED, frame -> entries.add(frame.payload()));
    if (entries.isEmpty()) {
      return; // the head operator has declined this checkpoint
    }
    unkeyed.update(entries);
    if (!spool.groups().isEmpty()) {
      writeKeyGroups(context.getRawKeyedOperatorStateOutput());
    }
    spool.close();
  }

  private void writeKeyGroups(KeyedStateCheckpointOutputStream groups) throws IOException {
    DataOutputStream out = new DataOutputStream(groups);
    for (int group : groups.getKeyGroupList()) {
      groups.startNewKeyGroup(group);
      out.writeInt(CHUNKED);
      spool.take(
          group,
          frame -> {
            out.writeInt(frame.bytes().length - Frame.HEADER);
            out.write(frame.bytes(), Frame.HEADER, frame.bytes().length - Frame.HEADER);
          });
      out.writeInt(0);
    }
    if (!spool.groups().isEmpty()) {
      throw new Failure(getOperatorName() + " has keys of groups that its task does not own");
    }
  }

  @Override
  public void close() throws Exception {
    try {
      spool.close();
    } finally {
      super.close();
    }
  }

  /** Without this, Flink would restore the raw keyed state as if it held Flink's own timers. */
  @Override
  protected final boolean isUsingCustomRawKeyedState() {
    return true;
  }

  @Override
  public final boolean hasKeyContext1() {
    return false;
  }

  @Override
  public void processElement(StreamRecord<byte[]> frame) throws Exception {
    throw new IllegalStateException("only the head of a stage takes frames");
  }
}
