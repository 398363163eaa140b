package dev.convene.buffer;

import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Formats the unread part of a buffer for {@link Buffer#dump}. */
final class BufferDump {
  private static final int ROW = 16;

  private final StringBuilder text = new StringBuilder();

  private BufferDump() {}

  static String of(Buffer buffer) {
    BufferDump dump = new BufferDump();
    dump.buffer(buffer, buffer.reader().fork(), "");
    return dump.text.toString();
  }

  private void buffer(Buffer buffer, FieldReader in, String indent) {
    text.append(indent).append(buffer).append('\n');
    while (in.format.described() && in.bytes.has(1)) {
      FieldReader start = in.fork();
      try {
        item(in, in.fork().nextType(), indent);
      } catch (BufferException e) {
        text.append(indent).append(e.getMessage()).append('\n');
        in.bytes.moveTo(start.bytes);
        break;
      }
    }
    while (in.bytes.has(1)) {
      text.append(indent).append(in.position()).append(": ");
      byte[] row = in.bytes.bytes((int) Math.min(ROW, in.bytes.remaining()));
      text.append(HexFormat.ofDelimiter(" ").formatHex(row)).append('\n');
    }
  }

  private <T extends @Nullable Object> void item(FieldReader in, Type<T> type, String indent) {
    long offset = in.position();
    in.begin(type);
    List<T> values = in.readAll(type);
    text.append(indent).append(offset).append(": ").append(type);
    text.append('[').append(values.size()).append(']');
    if (type.equals(Types.BUFFER)) {
      text.append('\n');
      values.stream()
          .map(Buffer.class::cast)
          .forEach(inner -> buffer(inner, inner.reader(), indent + "  "));
    } else {
      for (int i = 0; i < values.size(); i++) {
        text.append(i == 0 ? " " : ", ").append(type.print(values.get(i)));
      }
      text.append('\n');
    }
  }
}
