import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A mini-cluster in this JVM, so a job's functions and `main` see the same static fields. */
final class Cluster {
  private static final int PARALLELISM = 2;
  private static final String LOOPBACK = "127.0.0.1";

  private Cluster() {}

  static StreamExecutionEnvironment local() {
    return StreamExecutionEnvironment.createLocalEnvironment(
        PARALLELISM,
        new Configuration()
            .set(JobManagerOptions.ADDRESS, LOOPBACK)
            .set(JobManagerOptions.BIND_HOST, LOOPBACK)
            .set(TaskManagerOptions.HOST, LOOPBACK)
            .set(TaskManagerOptions.BIND_HOST, LOOPBACK)
            .set(RestOptions.ADDRESS, LOOPBACK)
            .set(RestOptions.BIND_ADDRESS, LOOPBACK)
            // No copies between chained operators, and no type that needs the slow serialiser.
            .set(PipelineOptions.OBJECT_REUSE, true)
            .set(PipelineOptions.GENERIC_TYPES, false));
  }
}
