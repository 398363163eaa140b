package dev.convene.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankCacheTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      -ea -Da=b                      | 28 | rank
      -ea                            | 30 | none
      -ea                            | 96 | large
      -Xmx64g -Xmx31744M             | 96 | rank
      -Xmx32767m                     | 8  | none
      -Xmx34359738368                | 8  | large
      -Xms40g                        | 8  | large
      -Xmxlots                       | 8  | none
      -XX:+UseZGC                    | 8  | none
      -javaagent:a.jar               | 8  | none
      @options                       | 8  | none
      -Djava.system.class.loader=Own | 8  | none
      """)
  void aCacheSuitsTheOptionsAndTheHeap(String options, long shareInGigabytes, String kind) {
    assertThat(
            RankCache.kind(false, List.of(options.split(" ")), shareInGigabytes << 30)
                .orElse("none"))
        .isEqualTo(kind);
  }
}
