package osprey.flink;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Keeps one operator's state frames in a temporary file, on their way between Flink and the peer.
 * So the state need not fit in the JVM's heap. Thread-safe.
 */
final class StateSpool implements Closeable {
  private record Extent(long start, int length) {}

  private final String folder;
  private final Map<Integer, List<Extent>> byGroup = new TreeMap<>();
  private FileChannel file;

  StateSpool(String folder) {
    this.folder = folder;
  }

  /** The frame's number is its key group. */
  synchronized void add(Frame frame) throws IOException {
    try {
      if (file == null) {
        Path path = Files.createTempFile(Path.of(folder), "osprey-state", null);
        file = FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE);
      }
      Extent extent = new Extent(file.position(), frame.bytes().length);
      for (ByteBuffer rest = frame.view(); rest.hasRemaining(); ) {
        file.write(rest);
      }
      byGroup.computeIfAbsent((int) frame.number(), group -> new ArrayList<>()).add(extent);
    } catch (IOException error) {
      throw new IOException("cannot keep state in '%s': %s".formatted(folder, error.getMessage()));
    }
  }

  synchronized Set<Integer> groups() {
    return new TreeSet<>(byGroup.keySet());
  }

  /** Removes the group's frames, and gives them to the handler in the order in which they came. */
  synchronized void take(int group, Frame.Handler handler) throws IOException {
    for (Extent extent : byGroup.getOrDefault(group, List.of())) {
      ByteBuffer bytes = ByteBuffer.allocate(extent.length());
      while (bytes.hasRemaining()) {
        if (file.read(bytes, extent.start() + bytes.position()) < 0) {
          throw new EOFException("a temporary file in '%s' has been cut short".formatted(folder));
        }
      }
      handler.accept(new Frame(bytes.array()));
    }
    byGroup.remove(group);
  }

  /** Drops all frames, and frees their file. More may be added afterwards. */
  @Override
  public synchronized void close() throws IOException {
    byGroup.clear();
    if (file != null) {
      file.close();
      file = null;
    }
  }
}
