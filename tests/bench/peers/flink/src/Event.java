/** The input of the workloads, as in tests/bench/input.hpp. An event is its index. */
final class Event {
  private Event() {}

  /** One step of SplitMix64. */
  static long mix(long value) {
    long bits = value + 0x9E3779B97F4A7C15L;
    bits = (bits ^ bits >>> 30) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ bits >>> 27) * 0x94D049BB133111EBL;
    return bits ^ bits >>> 31;
  }

  /** In milliseconds. */
  static long time(long index) {
    return 60_000 + index / 200 * 2;
  }

  static long key(long index, long keys) {
    return Long.remainderUnsigned(mix(index), keys);
  }

  static long amount(long index) {
    return (mix(index) >>> 32) % 1000;
  }

  static boolean isView(long index) {
    return (mix(index) >>> 32) % 3 == 0;
  }

  static long campaign(long index) {
    return key(index, 1000) / 10;
  }
}
