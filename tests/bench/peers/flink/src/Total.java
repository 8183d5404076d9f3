import java.io.Serializable;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.types.LongValue;

/** Sums a term of each record, in place. */
final class Total<T> implements AggregateFunction<T, LongValue, Long> {
  interface Term<T> extends ToLongFunction<T>, Serializable {}

  private final Term<T> term;

  Total(Term<T> term) {
    this.term = term;
  }

  static <T> Total<T> count() {
    return new Total<>(record -> 1);
  }

  @Override
  public LongValue createAccumulator() {
    return new LongValue();
  }

  @Override
  public LongValue add(T record, LongValue total) {
    total.setValue(total.getValue() + term.applyAsLong(record));
    return total;
  }

  @Override
  public LongValue merge(LongValue total, LongValue other) {
    total.setValue(total.getValue() + other.getValue());
    return total;
  }

  @Override
  public Long getResult(LongValue total) {
    return total.getValue();
  }
}
