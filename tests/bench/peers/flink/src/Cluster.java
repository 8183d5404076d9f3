import org.apache.flink.client.program.StreamContextEnvironment;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Where a job runs. */
final class Cluster {
  private static final int PARALLELISM = 2;
  private static final String LOOPBACK = "127.0.0.1";

  private Cluster() {}

  /**
   * The cluster that the jar was submitted to. Otherwise it is a mini-cluster in this JVM, where a
   * job's functions and `main` see the same static fields.
   */
  static StreamExecutionEnvironment current() {
    return current(new Configuration());
  }

  static StreamExecutionEnvironment current(Configuration settings) {
    return StreamExecutionEnvironment.getExecutionEnvironment(
            settings
                .set(JobManagerOptions.ADDRESS, LOOPBACK)
                .set(JobManagerOptions.BIND_HOST, LOOPBACK)
                .set(TaskManagerOptions.HOST, LOOPBACK)
                .set(TaskManagerOptions.BIND_HOST, LOOPBACK)
                .set(RestOptions.ADDRESS, LOOPBACK)
                .set(RestOptions.BIND_ADDRESS, LOOPBACK)
                // No copies between chained operators, and no type that needs the slow serialiser.
                .set(PipelineOptions.OBJECT_REUSE, true)
                .set(PipelineOptions.GENERIC_TYPES, false))
        .setParallelism(PARALLELISM);
  }

  static boolean isRemote(StreamExecutionEnvironment cluster) {
    return cluster instanceof StreamContextEnvironment;
  }
}
