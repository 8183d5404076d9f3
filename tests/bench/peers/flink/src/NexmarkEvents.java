import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/** The events of samples/nexmark/generator.hpp, which describes them, in Flink's internal rows. */
final class NexmarkEvents {
  private static final long BLOCK = 128;
  private static final long ROUND = 50;
  private static final long AUCTIONS_IN_ROUND = 3;
  private static final long FIRST_ID = 1000;
  private static final long ACTIVE_PEOPLE = 1000;
  private static final long ACTIVE_AUCTIONS = 100;
  private static final long LEAD = 10;
  private static final int CHANNELS = 10_000;
  private static final long OPENING = 1_767_225_600_000L;
  private static final String[] GIVEN = {"Ada", "Bao", "Cyrus", "Dara", "Emeka", "Freya", "Gus"};
  private static final String[] FAMILY = {"Okafor", "Lindqvist", "Moreau", "Tanaka", "Reyes"};
  private static final String[] CITIES = {"Tucson", "Fresno", "Nampa", "Eugene", "Spokane", "Laramie"};
  private static final String[] STATES = {"AZ", "CA", "ID", "OR", "WA", "WY"};
  private static final String[] HOT_CHANNELS = {"Apple", "Google", "Facebook", "Baidu"};
  private static final int TEXT_STARTS = 8192;
  private static final byte[] TEXT = new byte[TEXT_STARTS + 1024];
  private static final byte[][] NAMES = new byte[CHANNELS + HOT_CHANNELS.length][];
  private static final byte[][] URLS = new byte[NAMES.length][];

  static {
    Dice letters = new Dice(1);
    for (int at = 0; at < TEXT.length; ++at) TEXT[at] = (byte) ('a' + letters.below(26));
    Dice dice = new Dice(0);
    for (int channel = 0; channel < NAMES.length; ++channel) {
      boolean isHot = channel >= CHANNELS;
      String url = "https://auction.example/";
      for (int folder = 0; folder < 3; ++folder) url += dice.text(5) + '/';
      url += "item.htm?query=1";
      if (!isHot && dice.below(10) > 0) url += "&channel_id=" + dice.below(1L << 31);
      NAMES[channel] = bytes(isHot ? HOT_CHANNELS[channel - CHANNELS] : "channel-" + channel);
      URLS[channel] = bytes(url);
    }
  }

  private static final class Dice {
    private long state;

    Dice(long seed) {
      state = seed;
    }

    long next() {
      long bits = Event.mix(state);
      state += 0x9e3779b97f4a7c15L;
      return bits;
    }

    long below(long limit) {
      return (next() >>> 1) % limit;
    }

    String among(String[] choices) {
      return choices[(int) below(choices.length)];
    }

    byte[] letters(long count) {
      int start = (int) below(TEXT_STARTS);
      return Arrays.copyOfRange(TEXT, start, start + (int) count);
    }

    byte[] word(long limit) {
      return letters(3 + below(limit - 3));
    }

    String text(long limit) {
      return new String(word(limit), StandardCharsets.US_ASCII);
    }

    long active(long newest, long active) {
      return FIRST_ID + newest + LEAD - below(Math.min(active, newest + 1) + LEAD);
    }

    long price() {
      return Math.round(100 * Math.pow(10, below(6_000_000) / 1e6));
    }

    StringData padding(long size, long usualSize) {
      long missing = usualSize - size;
      return StringData.fromBytes(letters(missing - missing / 5 + below(2 * (missing / 5) + 1)));
    }
  }

  private NexmarkEvents() {}

  /** Gives the event's kind, then a person, an auction and a bid, of which two are null, and its time. */
  static RowData at(long index, double rate) {
    long position = index ^ (new Dice(~(index / BLOCK)).next() & (BLOCK - 1));
    Dice dice = new Dice(position);
    long person = position / ROUND;
    long turn = position % ROUND;
    long auction = person * AUCTIONS_IN_ROUND + Math.min(turn, AUCTIONS_IN_ROUND) - 1;
    long time = timeAt(position, rate);
    TimestampData stamp = TimestampData.fromEpochMillis(time);
    if (turn == 0) return GenericRowData.of(0, person(dice, person), null, null, stamp);
    if (turn > AUCTIONS_IN_ROUND) return GenericRowData.of(2, null, null, bid(dice, auction, person), stamp);
    long usualLength = timeAt(position + ACTIVE_AUCTIONS * ROUND / AUCTIONS_IN_ROUND, rate) - time;
    long expires = time + 1 + dice.below(Math.max(2 * usualLength, 1));
    return GenericRowData.of(1, null, auction(dice, auction, person, expires), null, stamp);
  }

  /** In milliseconds. It is one more than Osprey's, since Flink's watermark includes its own time. */
  static long disorder(double rate) {
    return timeAt(BLOCK, rate) - timeAt(0, rate) + 2;
  }

  private static long timeAt(long position, double rate) {
    return OPENING + (long) ((double) position * 1000 / rate);
  }

  private static long hot(long newest) {
    return FIRST_ID + newest - newest % 100;
  }

  private static byte[] bytes(String text) {
    return text.getBytes(StandardCharsets.US_ASCII);
  }

  private static RowData person(Dice dice, long number) {
    String name = dice.among(GIVEN);
    String email = dice.text(7);
    String city = dice.among(CITIES);
    String state = dice.among(STATES);
    name += ' ' + dice.among(FAMILY);
    email += '@' + dice.text(5) + ".com";
    String card = "";
    for (int group = 0; group < 4; ++group) {
      card += (group == 0 ? "" : " ") + Long.toString(10_000 + dice.below(10_000)).substring(1);
    }
    int size = 8 + name.length() + email.length() + card.length() + city.length() + state.length();
    return GenericRowData.of(
        FIRST_ID + number, StringData.fromString(name), StringData.fromString(email), StringData.fromString(card),
        StringData.fromString(city), StringData.fromString(state), dice.padding(size, 200));
  }

  private static RowData auction(Dice dice, long number, long newestPerson, long expires) {
    byte[] item = dice.word(20);
    byte[] description = dice.word(100);
    long initialBid = dice.price();
    long reserve = initialBid + dice.price();
    long seller = dice.below(4) > 0 ? hot(newestPerson) : dice.active(newestPerson, ACTIVE_PEOPLE);
    long category = 10 + dice.below(5);
    return GenericRowData.of(
        FIRST_ID + number, StringData.fromBytes(item), StringData.fromBytes(description), initialBid, reserve,
        TimestampData.fromEpochMillis(expires), seller, category, dice.padding(48 + item.length + description.length, 500));
  }

  private static RowData bid(Dice dice, long newestAuction, long newestPerson) {
    int channel = (int) (dice.below(2) > 0 ? CHANNELS + dice.below(HOT_CHANNELS.length) : dice.below(CHANNELS));
    return GenericRowData.of(
        dice.below(2) > 0 ? hot(newestAuction) : dice.active(newestAuction, ACTIVE_AUCTIONS),
        dice.below(4) > 0 ? hot(newestPerson) + 1 : dice.active(newestPerson, ACTIVE_PEOPLE),
        dice.price(), StringData.fromBytes(NAMES[channel]), StringData.fromBytes(URLS[channel]), dice.padding(32, 100));
  }
}
