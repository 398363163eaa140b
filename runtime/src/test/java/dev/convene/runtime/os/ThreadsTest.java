package dev.convene.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import java.lang.invoke.LambdaConversionException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Which ends of a future are crashes. No death is told here, since it would fail every pool of this
 * JVM.
 */
class ThreadsTest {
  static Stream<Consumer<CompletableFuture<String>>> ordinaryEnds() {
    return Stream.of(
        source -> source.complete("done"),
        source -> source.completeExceptionally(new JobException("refused")),
        source -> source.cancel(false));
  }

  @ParameterizedTest
  @MethodSource("ordinaryEnds")
  void aCallbackThatThrowsIsACrashHoweverItsSourceEnds(Consumer<CompletableFuture<String>> end) {
    var source = new CompletableFuture<String>();
    var bug = new IllegalStateException();
    var last =
        source.whenComplete(
            (_, _) -> {
              throw bug;
            });
    end.accept(source);
    assertThat(last.handle((_, thrown) -> Threads.crashIn(thrown)).join()).contains(bug);
  }

  @ParameterizedTest
  @MethodSource("ordinaryEnds")
  void aRefusalOrACancelIsNoCrash(Consumer<CompletableFuture<String>> end) {
    var source = new CompletableFuture<String>();
    var last = source.thenRun(() -> {});
    end.accept(source);
    assertThat(
            last.handle((_, thrown) -> Optional.ofNullable(thrown).flatMap(Threads::crashIn))
                .join())
        .isEmpty();
  }

  @Test
  void aLackOfMemoryInTheLinkingOfALambdaIsNamed() {
    var failed = new LambdaConversionException(new OutOfMemoryError("Metaspace"));
    assertThat(new Crash(new BootstrapMethodError(failed)).failure().message())
        .startsWith("ran out of memory (Metaspace)");
  }
}
