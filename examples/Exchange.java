import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;

/** Ranks swap values through PMIx. Run it with {@code convene -n 4 examples/Exchange.java}. */
public class Exchange {
  public static void main(String[] arguments) throws InterruptedException {
    try (Pmix pmix = Pmix.connect()) {
      int rank = pmix.self().rank();
      int size = pmix.get(Keys.JOB_SIZE);

      pmix.put(Scope.GLOBAL, "global", Value.of("g" + rank));
      pmix.put(Scope.LOCAL, "local", Value.of("l" + rank));
      pmix.put(Scope.REMOTE, "remote", Value.of("r" + rank));

      // This fence collects nothing, and the last rank commits only after it: gets of its values
      // wait.
      boolean late = rank == size - 1;
      if (!late) {
        pmix.commit();
      }
      pmix.fence();
      if (late) {
        Thread.sleep(300);
        pmix.commit();
      }

      // A peer on this host returns its local-scope value, and any other its remote-scope value.
      String host = pmix.get(Keys.HOST_NAME);
      List<CompletableFuture<Value>> gets = new ArrayList<>();
      for (int peer = 0; peer < size; peer++) {
        if (peer != rank) {
          boolean near = pmix.get(pmix.peer(peer), Keys.HOST_NAME).equals(host);
          gets.add(pmix.getAsync(pmix.peer(peer), "global"));
          gets.add(pmix.getAsync(pmix.peer(peer), near ? "local" : "remote"));
        }
      }
      StringJoiner seen = new StringJoiner(" ").setEmptyValue("no peers");
      gets.forEach(get -> seen.add(get.join().asString()));

      String absent;
      try {
        absent = pmix.get(pmix.peer(size), "global").asString();
      } catch (PmixException e) {
        absent = e.status().toString();
      }
      System.out.println(
          "rank " + rank + " of " + size + " on " + host + " saw " + seen + "; rank " + size + ": "
              + absent);

      // No rank leaves while another may still need its values.
      pmix.fence();
    }
  }
}
