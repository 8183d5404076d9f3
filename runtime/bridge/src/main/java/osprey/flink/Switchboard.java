package osprey.flink;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.flink.runtime.checkpoint.CheckpointFailureReason.NOT_ALL_REQUIRED_TASKS_RUNNING;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.PendingCheckpoint;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.CoordinationRequest;
import org.apache.flink.runtime.operators.coordination.CoordinationRequestHandler;
import org.apache.flink.runtime.operators.coordination.CoordinationResponse;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.apache.flink.streaming.api.graph.StreamingJobGraphGenerator;
import org.apache.flink.util.ExceptionUtils;
import osprey.flink.Frame.Kind;
import osprey.flink.Packet.Letter;

/**
 * Lives on the JobManager, the one place that both the tasks and the launcher can reach. It passes
 * letters among them, and starts the checkpoints that the conductor asks for.
 */
final class Switchboard implements OperatorCoordinator, CoordinationRequestHandler {
  static final String UID = "osprey:conductor";
  static final OperatorID ID = StreamingJobGraphGenerator.generateOperatorID(UID);

  record Provider(Plan plan, Runs.Start start) implements OperatorCoordinator.Provider {
    @Override
    public OperatorID getOperatorId() {
      return ID;
    }

    @Override
    public OperatorCoordinator create(Context context) {
      return new Switchboard(plan, start, context);
    }
  }

  private static final int RETRY_MILLIS = 100;
  private static final int LONG_WAIT_SECONDS = 60;

  private final Plan plan;
  private final Runs.Start start;
  private final Context context;
  private final ScheduledExecutorService clerk = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger launchersSilence = new AtomicInteger();

  /** A new JobManager counts attempts from 0 again, and the launcher must see a difference. */
  private final long firstAttempt = (long) ThreadLocalRandom.current().nextInt(1, 1 << 30) << 32;

  private volatile Boxes boxes = new Boxes(firstAttempt);
  private boolean begun;

  private Switchboard(Plan plan, Runs.Start start, Context context) {
    this.plan = plan;
    this.start = start;
    this.context = context;
  }

  @Override
  public void start() {
    if (plan.attached()) {
      clerk.scheduleWithFixedDelay(this::watchLauncher, 1, 1, SECONDS);
    }
  }

  @Override
  public void close() {
    clerk.shutdownNow();
  }

  @Override
  public CompletableFuture<CoordinationResponse> handleCoordinationRequest(
      CoordinationRequest request) {
    Packet call = (Packet) request;
    return answer(call).thenApply(to -> call.caller() == Frame.LAUNCHER ? to : to.wrapped());
  }

  private CompletableFuture<Packet> answer(Packet call) {
    long attempt = call.attempt();
    if (call.caller() == Frame.LAUNCHER) {
      launchersSilence.set(0);
    } else if ((attempt += firstAttempt) > boxes.attempt) {
      boxes = new Boxes(attempt);
    }
    Boxes current = boxes;
    if (attempt != current.attempt) {
      return call.caller() == Frame.LAUNCHER
          ? completedFuture(new Packet(current.attempt, call.caller(), 0, List.of()))
          : CompletableFuture.failedFuture(new IOException("the job has restarted"));
    }
    if (call.fetches()) {
      return current.fetch(call);
    }
    for (Letter letter : current.take(call)) {
      if (letter.who() == Frame.SWITCHBOARD) {
        clerk.execute(() -> obey(new Frame(letter.bytes()), current));
      }
    }
    return completedFuture(current.receiptFor(call.caller()));
  }

  private void obey(Frame order, Boxes asker) {
    if (order.kind() == Kind.CHECKPOINT) {
      checkpoint(asker);
      return;
    }
    CompletableFuture<String> outcome;
    try {
      outcome = order.kind() == Kind.SAVEPOINT ? savepoint(order) : finish();
    } catch (IOException | RuntimeException error) {
      outcome = CompletableFuture.failedFuture(error);
    }
    outcome.whenComplete(
        (text, error) ->
            asker.answer(
                order.who(),
                error == null
                    ? Frame.of(Kind.ANSWER, Frame.SWITCHBOARD, order.number(), text)
                    : Frame.of(Kind.REFUSAL, Frame.SWITCHBOARD, order.number(), causeOf(error))));
  }

  /** Flink refuses until it has heard that all the tasks run. */
  private void checkpoint(Boxes asker) {
    if (asker == boxes) {
      context
          .getCheckpointCoordinator()
          .triggerCheckpoint(false)
          .exceptionally(
              refusal -> {
                if (ExceptionUtils.stripCompletionException(refusal)
                        instanceof CheckpointException cause
                    && cause.getCheckpointFailureReason() == NOT_ALL_REQUIRED_TASKS_RUNNING) {
                  clerk.schedule(() -> checkpoint(asker), RETRY_MILLIS, MILLISECONDS);
                }
                return null;
              });
    }
  }

  private CompletableFuture<String> savepoint(Frame order) {
    String folder = order.text().isEmpty() ? start.folder() : order.text();
    return context
        .getCheckpointCoordinator()
        .triggerSavepoint(folder, SavepointFormatType.CANONICAL)
        .thenApply(
            savepoint -> {
              String path = savepoint.getExternalPointer();
              if (order.number() == 0) {
                mark(Runs.STOPPED, path.substring(path.lastIndexOf('/') + 1));
              }
              return path;
            });
  }

  private CompletableFuture<String> finish() throws IOException {
    Runs.mark(start, Runs.FINISHED, "");
    return completedFuture("");
  }

  private static String causeOf(Throwable error) {
    Throwable outer = ExceptionUtils.stripCompletionException(error);
    Throwable cause = outer.getCause();
    return outer.getMessage() + (cause == null ? "" : " " + cause.getMessage());
  }

  private void watchLauncher() {
    if (launchersSilence.incrementAndGet() >= plan.timeoutSeconds()) {
      context.failJob(
          new Failure(
              "the launcher has not answered for %ds. A job that is to outlive it needs -D osprey.flink.detached=true"
                  .formatted(plan.timeoutSeconds())));
    }
  }

  @Override
  public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
    if (!plan.checkpointed()) {
      state.completeExceptionally(new IOException("the job has no --checkpoint-dir"));
      return;
    }
    PendingCheckpoint pending =
        context.getCheckpointCoordinator().getPendingCheckpoints().get(checkpoint);
    if (pending != null) {
      pending.getCompletionFuture().thenAccept(this::noteIfStopped);
      Future<?> remark = clerk.schedule(() -> remarkOn(checkpoint), LONG_WAIT_SECONDS, SECONDS);
      pending.getCompletionFuture().whenComplete((done, error) -> remark.cancel(false));
    }
    clerk.execute(
        () -> {
          try {
            Runs.checkStillNewest(start);
            state.complete(new byte[0]);
          } catch (IOException | Failure error) {
            context.failJob(error);
            state.completeExceptionally(error);
          }
        });
  }

  private void remarkOn(long checkpoint) {
    String warning =
        "osprey: warning: checkpoint %d has waited %d s behind the records that are queued for a slow operator. A smaller osprey.batch.size shortens the queues, as does Flink's buffer debloating%n"
            .formatted(checkpoint, LONG_WAIT_SECONDS);
    if (plan.attached()) {
      boxes.answer(Frame.LAUNCHER, Frame.of(Kind.SAID, Frame.SWITCHBOARD, 0, warning));
    }
  }

  /** Whoever stops the job through Flink chooses the savepoint's folder. */
  private void noteIfStopped(CompletedCheckpoint checkpoint) {
    if (checkpoint.getProperties().isSynchronous()) {
      mark(Runs.STOPPED, checkpoint.getExternalPointer());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    if (!begun) {
      clerk.execute(() -> mark(Runs.BEGUN, ""));
    }
    begun = true;
  }

  private void mark(String name, String text) {
    try {
      Runs.mark(start, name, text);
    } catch (IOException error) {
      context.failJob(error);
    }
  }

  // The tasks' calls tell it of a restart, and it has no events.
  @Override
  public void resetToCheckpoint(long checkpoint, byte[] state) {}

  @Override
  public void subtaskReset(int task, long checkpoint) {}

  @Override
  public void executionAttemptFailed(int task, int attempt, Throwable reason) {}

  @Override
  public void executionAttemptReady(int task, int attempt, SubtaskGateway gateway) {}

  @Override
  public void handleEventFromOperator(int task, int attempt, OperatorEvent event) {}
}
