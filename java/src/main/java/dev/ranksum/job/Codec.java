package dev.ranksum.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The byte form of what processes tell each other before, and apart from, any scenario. */
final class Codec {
  private Codec() {}

  static final class Writer {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    Writer number(int value) {
      out.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
      return this;
    }

    Writer bytes(byte[] value) {
      number(value.length).out.writeBytes(value);
      return this;
    }

    Writer text(String value) {
      return bytes(value.getBytes(UTF_8));
    }

    <T> Writer list(List<T> values, BiConsumer<Writer, T> each) {
      number(values.size());
      values.forEach(value -> each.accept(this, value));
      return this;
    }

    byte[] done() {
      return out.toByteArray();
    }
  }

  static final class Reader {
    private final ByteBuffer in;

    Reader(byte[] bytes) {
      in = ByteBuffer.wrap(bytes);
    }

    boolean hasMore() {
      return in.hasRemaining();
    }

    int number() {
      return in.getInt();
    }

    byte[] bytes() {
      byte[] value = new byte[number()];
      in.get(value);
      return value;
    }

    String text() {
      return new String(bytes(), UTF_8);
    }

    <T> List<T> list(Function<Reader, T> each) {
      List<T> values = new ArrayList<>();
      for (int left = number(); left > 0; left--) {
        values.add(each.apply(this));
      }
      return values;
    }
  }
}
