package dev.convene.cli.serve;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class MarkedDataTest {
  @Test
  void piecesMayEndAnywhere() {
    String stream = "a\nababab-1one\n\377ababababab-1abab-1\nababab-1\nabab\nababa";
    for (int first = 0; first <= stream.length(); first++) {
      for (int second = first; second <= stream.length(); second++) {
        MarkedData marked = new MarkedData("ababab-1");
        StringBuilder output = new StringBuilder();
        StringBuilder data = new StringBuilder();
        for (String piece :
            List.of(
                stream.substring(0, first),
                stream.substring(first, second),
                stream.substring(second))) {
          MarkedData.Parts parts = marked.split(piece.getBytes(ISO_8859_1));
          output.append(new String(parts.output(), ISO_8859_1));
          data.append(new String(parts.data(), ISO_8859_1));
        }
        assertThat(output + new String(marked.rest(), ISO_8859_1))
            .isEqualTo("a\n\377abababab\nababa");
        assertThat(data).hasToString("one\nabab-1\n\n");
      }
    }
  }
}
