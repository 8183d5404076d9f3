import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.core.io.InputStatus;

/**
 * A source whose tasks each run a copy of `step`, with no checkpoints. Flink's own generators give
 * each task one long range, which would put the tasks far apart in event time, so only their
 * enumerator is kept, and it is never asked for a split.
 */
abstract class Generator extends NumberSequenceSource {
  Generator() {
    super(0, 0);
  }

  /** Emits a few records, and says whether there are more. */
  abstract boolean step(int task, int tasks, ReaderOutput<Long> output);

  @Override
  public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader(context.getIndexOfSubtask(), context.currentParallelism());
  }

  private final class Reader implements SourceReader<Long, NumberSequenceSplit> {
    private final int task;
    private final int tasks;

    Reader(int task, int tasks) {
      this.task = task;
      this.tasks = tasks;
    }

    @Override
    public void start() {}

    @Override
    public InputStatus pollNext(ReaderOutput<Long> output) {
      return step(task, tasks, output) ? InputStatus.MORE_AVAILABLE : InputStatus.END_OF_INPUT;
    }

    @Override
    public List<NumberSequenceSplit> snapshotState(long checkpoint) {
      return List.of();
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public void addSplits(List<NumberSequenceSplit> splits) {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }
}
