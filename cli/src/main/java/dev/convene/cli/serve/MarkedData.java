package dev.convene.cli.serve;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Separates one rank's data from its other stdout. Data is what follows the marker, up to and with
 * the next newline. The marker may stand anywhere in a line, and a piece may end anywhere.
 */
final class MarkedData {
  /** The two parts of a piece of stdout. Either may be empty. */
  @SuppressWarnings("ArrayRecordComponent") // Parts are never compared.
  record Parts(byte[] output, byte[] data) {}

  private final String marker;

  /** The end of the last piece, if that may be the start of a marker. */
  private String held = "";

  private boolean inData;

  MarkedData(String marker) {
    this.marker = marker;
  }

  Parts split(byte[] piece) {
    // In this charset each byte is one character, so the JDK's fast search can be used.
    String text = held + new String(piece, ISO_8859_1);
    StringBuilder output = new StringBuilder();
    StringBuilder data = new StringBuilder();
    held = "";
    for (int at = 0; at < text.length(); ) {
      int found = inData ? text.indexOf('\n', at) : text.indexOf(marker, at);
      if (inData) {
        int end = found < 0 ? text.length() : found + 1;
        data.append(text.substring(at, end));
        at = end;
      } else if (found >= 0) {
        output.append(text.substring(at, found));
        at = found + marker.length();
      } else {
        held = text.substring(startOfPartialMarker(text, at));
        output.append(text.substring(at, text.length() - held.length()));
        at = text.length();
      }
      inData ^= found >= 0;
    }
    return new Parts(output.toString().getBytes(ISO_8859_1), data.toString().getBytes(ISO_8859_1));
  }

  /** The output that is still held when the stream has ended. */
  byte[] rest() {
    return held.getBytes(ISO_8859_1);
  }

  private int startOfPartialMarker(String text, int from) {
    int start = Math.max(from, text.length() - marker.length() + 1);
    while (!marker.regionMatches(0, text, start, text.length() - start)) {
      start++;
    }
    return start;
  }
}
