import dev.convene.pmix.App;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import java.time.Duration;
import java.util.List;

/**
 * A boss starts workers, meets them by a published name, and reads their keys. Run it with {@code
 * convene -n 1 examples/Spawn.java}.
 */
public class Spawn {
  private static final int WORKERS = 3;
  private static final Duration LIMIT = Duration.ofMinutes(1);

  public static void main(String[] arguments) {
    try (Pmix pmix = Pmix.connect()) {
      if (pmix.jobs().parent().isPresent()) {
        work(pmix);
      } else if (pmix.self().rank() == 0) {
        lead(pmix);
      }
    }
  }

  private static void lead(Pmix pmix) {
    // The JDK names the source file that it is running, and Convene can spawn such a file.
    String source = System.getProperty("jdk.launcher.sourcefile");
    String job = pmix.jobs().spawn(App.of(source).ranks(WORKERS));
    pmix.names().publish("boss", Value.of(10));

    List<Proc> everyone = List.of(pmix.self(), Proc.all(job));
    pmix.jobs().connect(everyone, LIMIT);
    int size = pmix.get(Proc.all(job), Keys.JOB_SIZE);
    for (int rank = 0; rank < size; rank++) {
      Proc worker = new Proc(job, rank);
      System.out.printf(
          "worker %d of %d on %s made %d%n",
          rank, size, pmix.get(worker, Keys.HOST_NAME), pmix.get(worker, "square").asInt());
    }
    pmix.jobs().disconnect(everyone, LIMIT);
  }

  private static void work(Pmix pmix) {
    // The name tells who the boss is, and its value is the first number to square.
    var boss = pmix.names().lookup("boss", LIMIT);
    int number = boss.value().asInt() + pmix.self().rank();
    pmix.put(Scope.GLOBAL, "square", Value.of(number * number));
    pmix.commit();

    List<Proc> everyone = List.of(boss.owner(), Proc.all(pmix.self().job()));
    pmix.jobs().connect(everyone, LIMIT);
    // A job's keys disappear when it ends, so the workers stay until the boss has read them.
    pmix.jobs().disconnect(everyone, LIMIT);
  }
}
