package osprey.flink;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.FileUtils;

/**
 * What the launcher has put in front of this jar, where a zip file may have anything: the plan, the
 * children's brief, and the program's files.
 */
final class Cargo implements Closeable {
  private static final int CHUNK = 1 << 20;

  // The tasks that start together on a host share one copy of the files.
  private static Path unpacked;
  private static int users;

  private final InputStream in =
      Cargo.class.getProtectionDomain().getCodeSource().getLocation().openStream();
  private final Frame plan = next();
  final Frame brief = next();

  Cargo() throws IOException {}

  Plan plan() throws IOException {
    return new ObjectMapper().readValue(plan.payload(), Plan.class);
  }

  /** Gives a new folder in {@code temporary} that has the files until {@link #release}. */
  Path unpack(Plan.Program program, Path temporary) throws IOException, InterruptedException {
    synchronized (Cargo.class) {
      if (users++ > 0) {
        return unpacked;
      }
      boolean whole = false;
      try {
        unpacked = Files.createTempDirectory(temporary, "osprey-");
        for (Plan.File file : program.files()) {
          write(unpacked.resolve(file.name()), file.size());
        }
        whole = true;
        return unpacked;
      } finally {
        if (!whole) {
          release();
        }
      }
    }
  }

  /** A process that has started needs the files no more, so even a kill leaves none behind. */
  static synchronized void release() {
    if (--users == 0 && unpacked != null) {
      FileUtils.deleteDirectoryQuietly(unpacked.toFile());
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  /**
   * Another process does the writing. If this one did, one that it starts meanwhile could hold the
   * file open, and Linux would refuse to execute it.
   */
  private void write(Path file, long size) throws IOException, InterruptedException {
    Process writer =
        new ProcessBuilder("sh", "-c", "cat > \"$0\" && chmod u+x \"$0\"", file.toString()).start();
    IOException broken = null;
    try (OutputStream out = writer.getOutputStream()) {
      for (long left = size; left > 0; left -= CHUNK) {
        out.write(in.readNBytes((int) Math.min(left, CHUNK)));
      }
    } catch (IOException error) {
      broken = error;
    }
    if (writer.waitFor() != 0 || broken != null) {
      String cause = new String(writer.getErrorStream().readAllBytes()).strip();
      throw new IOException("cannot write '%s': %s".formatted(file, cause), broken);
    }
  }

  private Frame next() throws IOException {
    byte[] header = in.readNBytes(Frame.HEADER);
    int size = ByteBuffer.wrap(header).order(LITTLE_ENDIAN).getInt();
    return new Frame(
        ByteBuffer.allocate(Frame.HEADER + size).put(header).put(in.readNBytes(size)).array());
  }
}
