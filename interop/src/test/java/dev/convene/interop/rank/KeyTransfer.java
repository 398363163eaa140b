package dev.convene.interop.rank;

import dev.convene.pmix.Fence;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * A rank that exports its job's keys to the file in its first argument, and imports another job's
 * keys from the file in its second.
 */
public final class KeyTransfer {
  private KeyTransfer() {}

  public static void main(String[] files) throws IOException, InterruptedException {
    try (Pmix pmix = Pmix.connect()) {
      pmix.put(Scope.GLOBAL, "card", Value.of(files[0] + pmix.self().rank()));
      pmix.commit();
      pmix.fence(Fence.all().collecting());
      if (pmix.self().rank() == 0) {
        Path draft =
            Files.write(Path.of(files[0] + ".draft"), pmix.spaces().export(pmix.self().job()));
        Files.move(draft, Path.of(files[0]));
      }
      while (!Files.exists(Path.of(files[1]))) {
        Thread.sleep(20);
      }
      String job = pmix.spaces().importFrom(Files.readAllBytes(Path.of(files[1])));
      System.out.println(
          IntStream.range(0, pmix.get(Proc.all(job), Keys.JOB_SIZE))
              .mapToObj(rank -> pmix.get(new Proc(job, rank), "card").asString())
              .toList());
      pmix.fence();
    }
  }
}
