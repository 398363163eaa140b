package dev.convene.runtime.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class NewlinesTest {
  @Test
  void aNewlineIsFoundAtEveryPlaceAmongEveryOtherByte() {
    for (int other = 0; other < 256; other++) {
      for (int place = 0; place < 20 && other != '\n'; place++) {
        byte[] bytes = new byte[20];
        Arrays.fill(bytes, (byte) other);
        bytes[place] = '\n';

        assertThat(Newlines.lineEnd(bytes, 0)).isEqualTo(place + 1);
        assertThat(Newlines.lineEnd(bytes, place)).isEqualTo(place + 1);
        assertThat(Newlines.lineEnd(bytes, place + 1)).isEqualTo(bytes.length);
      }
    }
  }
}
