package osprey.flink;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
import static org.apache.flink.runtime.checkpoint.CheckpointFailureReason.CHECKPOINT_DECLINED_TASK_CLOSING;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.operators.MailboxExecutor.MailOptions;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;
import osprey.flink.Frame.Kind;

/**
 * The first operator of a vertex. It passes frames between Flink and the task's {@link Peer}. While
 * it waits for the peer it keeps emitting the peer's output, because the peer may be waiting for
 * credit.
 */
final class HeadOperator extends ProxyOperator implements BoundedOneInput {
  private final Plan plan;
  private final int stage;
  private final CheckpointFolder.Start start;
  private final Environment task;
  private final MailboxExecutor mailbox;
  private final Map<Integer, OutputTag<byte[]>> tags = new HashMap<>();

  private final BlockingQueue<Frame> incoming = new LinkedBlockingQueue<>();
  private final AtomicBoolean processingScheduled = new AtomicBoolean();
  private Peer peer;

  private final InFlight sent = new InFlight();
  private final InFlight emitted = new InFlight();
  private final long[] counts = new long[3];
  private long recordsSent;
  private boolean snapshotEnded;
  private boolean drained;

  /** The savepoint that the job is being stopped with. Nothing is emitted after it. */
  private long stoppingAt = Long.MAX_VALUE;

  /** {@code start} is null, except for the job coordinator's operator. */
  HeadOperator(
      StreamOperatorParameters<byte[]> parameters,
      Plan plan,
      int stage,
      CheckpointFolder.Start start) {
    super(parameters, 0);
    this.plan = plan;
    this.stage = stage;
    this.start = start;
    task = getContainingTask().getEnvironment();
    mailbox = parameters.getMailboxExecutor();
  }

  static OutputTag<byte[]> tagOf(int stage) {
    return new OutputTag<>("to stage " + stage, BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
  }

  @Override
  public void open() throws Exception {
    if (start == null) {
      checkMatchesPlan(plan.stages().get(stage));
    }
    peer = new Peer(plan, stage, task, this::onFrame);
    peer.start();
    for (ProxyOperator operator : chain.operators.values()) {
      for (int group : operator.spool.groups()) {
        operator.spool.take(group, peer::send);
      }
      operator.spool.close();
    }
    peer.open(start == null ? 0 : start.kind().ordinal(), start == null ? "" : start.from());
  }

  private void checkMatchesPlan(Plan.Stage planned) {
    int tasks = task.getTaskInfo().getNumberOfParallelSubtasks();
    if (tasks != planned.parallelism() || chain.operators.size() != planned.operators().size()) {
      throw new Failure(
          ("Flink has changed the tasks of '%s', from %d to %d. To rescale a job, stop it "
                  + "and start it with another --parallelism")
              .formatted(planned.label(), planned.parallelism(), tasks));
    }
  }

  @Override
  public void processElement(StreamRecord<byte[]> record) throws Exception {
    publishCounts();
    await(() -> sent.frames < plan.queueBatches() && sent.bytes < plan.queueBytes());
    Frame frame = new Frame(record.getValue());
    sent.add(frame);
    peer.send(frame);
  }

  /** Osprey's watermarks travel inside the frames. Flink's watermarks are only for its web page. */
  @Override
  public void processWatermark(Watermark mark) {}

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
    if (checkpoint > stoppingAt) {
      task.declineCheckpoint(checkpoint, new CheckpointException(CHECKPOINT_DECLINED_TASK_CLOSING));
      return;
    }
    snapshotEnded = false;
    for (ProxyOperator operator : chain.operators.values()) {
      operator.spool.close(); // Flink may have aborted the checkpoint before
    }
    peer.send(Frame.of(Kind.BARRIER, checkpoint));
    await(() -> snapshotEnded);
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpoint, long time, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    if (options.isUnalignedCheckpoint() || !options.isExactlyOnceMode()) {
      throw new Failure("Osprey needs checkpoints that are aligned and exactly-once");
    }
    if (options.getCheckpointType() instanceof SavepointType type && type.isSynchronous()) {
      stoppingAt = Math.min(stoppingAt, checkpoint);
      peer.send(Frame.of(Kind.HALT, checkpoint));
    }
    return super.snapshotState(checkpoint, time, options, streams);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    super.notifyCheckpointComplete(checkpoint);
    peer.send(Frame.of(Kind.COMPLETION, checkpoint));
    if (checkpoint >= stoppingAt) {
      await(chain.done::isDone);
    }
  }

  /** The input normally ends after the job has. It ends earlier for {@code flink stop --drain}. */
  @Override
  public void endInput() throws Exception {
    peer.send(Frame.of(Kind.DRAIN, 0));
    while (!drained && !chain.done.isDone()) {
      // A spout may be waiting for a completion, which arrives through Flink's mailbox.
      Frame frame = incoming.poll(mailbox.tryYield() ? 0 : 10, MILLISECONDS);
      if (frame != null) {
        handle(frame);
      }
    }
  }

  @Override
  public void close() throws Exception {
    try {
      if (peer != null) {
        peer.close();
      }
    } finally {
      super.close();
    }
  }

  /** Called on the peer's threads. */
  private void onFrame(Frame frame) {
    if (frame.kind() == Kind.STATE) {
      spool(frame);
      return;
    }
    incoming.add(frame);
    if (!processingScheduled.getAndSet(true)) {
      scheduleProcessing();
    }
  }

  /** The peer waits while this writes, so its state never piles up in the queue. */
  private void spool(Frame state) {
    try {
      chain.operators.get(state.address()).spool.add(state);
    } catch (IOException error) {
      task.failExternally(new Failure(error.getMessage()));
    }
  }

  private void scheduleProcessing() {
    try {
      mailbox.execute(
          MailOptions.deferrable(), this::processIncoming, "emit what the child has sent");
    } catch (RejectedExecutionException closing) {
      // The task's mailbox is closed. The task still reads the frames that it waits for.
    }
  }

  /**
   * Handles the queued frames. It stops when the output is full, because a busy spout would
   * otherwise block barriers forever.
   */
  private void processIncoming() throws IOException {
    for (int left = incoming.size(); left > 0; --left) {
      for (ResultPartitionWriter writer : task.getAllWriters()) {
        if (!writer.isAvailable()) {
          writer.getAvailableFuture().thenRun(this::scheduleProcessing);
          return;
        }
      }
      handle(incoming.remove());
    }
    processingScheduled.set(false);
    if (!incoming.isEmpty() && !processingScheduled.getAndSet(true)) {
      scheduleProcessing();
    }
  }

  private void await(BooleanSupplier condition) throws IOException, InterruptedException {
    while (!condition.getAsBoolean()) {
      handle(incoming.take());
    }
  }

  private void handle(Frame frame) throws IOException {
    switch (frame.kind()) {
      case DATA -> emit(frame);
      case CREDIT -> sent.subtract(frame);
      case COUNTS -> updateCounts(frame);
      case SNAPSHOT_END -> snapshotEnded = true;
      case DRAINED -> drained = true;
      case DONE -> chain.done.complete(null);
      default -> throw new IOException("a child has sent " + frame.kind());
    }
  }

  private void emit(Frame frame) throws IOException {
    if (stoppingAt == Long.MAX_VALUE) {
      StreamRecord<byte[]> record = new StreamRecord<>(frame.bytes());
      if (start != null) {
        output.collect(record);
      } else {
        output.collect(
            tags.computeIfAbsent(frame.address() / Frame.KEY_GROUPS, HeadOperator::tagOf), record);
      }
      recordsSent += frame.number();
      publishCounts();
    }
    emitted.add(frame);
    if (emitted.frames >= plan.queueBatches() / 2 || emitted.bytes >= plan.queueBytes() / 2) {
      peer.send(emitted.takeCredit());
    }
  }

  private void updateCounts(Frame frame) {
    ByteBuffer numbers = frame.view().position(Frame.HEADER);
    numbers.asLongBuffer().get(counts);
    for (ProxyOperator operator : chain.operators.values()) {
      operator.count(numbers.getLong(), numbers.getLong(), numbers.getLong());
    }
    publishCounts();
    if (stoppingAt == Long.MAX_VALUE && !drained && frame.number() != Long.MIN_VALUE) {
      output.emitWatermark(new Watermark(frame.number()));
    }
  }

  /** Overwrites Flink's counts of frames with Osprey's counts of records. */
  private void publishCounts() {
    count(counts[0], counts[1], counts[2]);
    set(task.getMetricGroup().getIOMetricGroup().getNumRecordsOutCounter(), recordsSent);
  }

  /** Counts the {@code DATA} frames in one direction for which no credit has been returned yet. */
  private static final class InFlight {
    long frames;
    long bytes;

    void add(Frame data) {
      ++frames;
      bytes += data.bytes().length;
    }

    void subtract(Frame credit) {
      frames -= credit.address();
      bytes -= credit.number();
    }

    Frame takeCredit() {
      Frame credit = Frame.of(Kind.CREDIT, frames, bytes, "");
      subtract(credit);
      return credit;
    }
  }
}
