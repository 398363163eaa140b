package dev.convene.fuzz;

import dev.convene.buffer.bytes.RawText;
import java.io.IOException;
import java.util.List;

/** A target whose input is text, in which a byte that is not UTF-8 is kept. */
public interface TextTarget extends FuzzTarget {
  List<String> samples() throws IOException;

  /** Returns whether the text was accepted. */
  boolean read(String text) throws IOException;

  @Override
  default List<byte[]> seeds() throws IOException {
    return samples().stream().map(RawText::encode).toList();
  }

  @Override
  default boolean read(byte[] input) throws IOException {
    return read(RawText.decode(input));
  }
}
