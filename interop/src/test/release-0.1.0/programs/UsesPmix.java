import dev.convene.pmix.App;
import dev.convene.pmix.Events;
import dev.convene.pmix.Fence;
import dev.convene.pmix.Group;
import dev.convene.pmix.KeySpaces;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Two ranks use each part of the PMIx client, and import the key space that is stored in a folder.
 * With {@code write}, they store it first.
 */
public class UsesPmix {
  static final Duration LIMIT = Duration.ofSeconds(50);
  static final List<Value> VALUES =
      List.of(
          Value.of("größe"),
          Value.of(true),
          Value.of(-7),
          Value.of(1L << 40),
          Value.of(0.25),
          Value.of(new byte[] {0, -1}),
          new Value.Int(DataType.UINT16, 65535),
          new Proc("job", 3),
          new Value.Array(DataType.INFO, List.of(new Info("inner", Value.of(1)))));

  public static void main(String[] arguments) throws IOException {
    try (Pmix pmix = Pmix.connect()) {
      Proc other = pmix.peer(1 - pmix.self().rank());
      IO.println(
          List.of(
              pmix.self().rank(),
              pmix.get(Keys.JOB_SIZE),
              pmix.get(Keys.HOST_COUNT),
              pmix.get(Keys.LOCAL_PEERS),
              pmix.get(other, Keys.LOCAL_RANK),
              pmix.jobs().parent().isPresent()));
      values(pmix, other);
      namesAndEvents(pmix, other);
      Group group = pmix.groups().construct("both", List.of(pmix.peer(0), pmix.peer(1)), LIMIT);
      if (group instanceof Group(String name, List<Proc> members, long _)) {
        IO.println(name + " " + members.stream().map(Proc::rank).toList());
      }
      pmix.groups().destructAsync(group).join();
      if (pmix.self().rank() == 0) {
        export(pmix.spaces(), Path.of(arguments[0], "export.hex"), arguments.length > 1);
        pmix.jobs()
            .spawn(LIMIT, App.of("sh", "-c", "echo spawned $WORD").env("WORD", "w").ranks(1));
        constants();
      }
      pmix.fenceAsync(new Fence(List.of(Proc.all(other.job())), false, Optional.of(LIMIT))).join();
    }
  }

  static void values(Pmix pmix, Proc other) {
    for (int i = 0; i < VALUES.size(); i++) {
      pmix.put(i % 2 == 0 ? Scope.GLOBAL : Scope.LOCAL, "k" + i, VALUES.get(i));
    }
    pmix.commit();
    pmix.fence(Fence.all().collecting().within(LIMIT));
    for (int i = 0; i < VALUES.size(); i++) {
      IO.println("got " + text(pmix.getAsync(other, "k" + i, LIMIT).join()));
    }
    try {
      pmix.names().lookup("absent");
    } catch (PmixException e) {
      IO.println(e.status().equals(Status.NOT_FOUND) + " " + e.status().code());
    }
  }

  static void namesAndEvents(Pmix pmix, Proc other) {
    int rank = pmix.self().rank();
    pmix.names().in(Range.JOB).publish("port" + rank, Value.of(rank), Persistence.JOB);
    if (pmix.names().in(Range.JOB).lookup("port" + other.rank(), LIMIT)
        instanceof Published(Proc(String _, int owner), String name, Value value)) {
      IO.println(name + " of " + owner + " is " + value.asInt());
    }
    CompletableFuture<Event> heard = new CompletableFuture<>();
    try (Events.Registration _ = pmix.events().register(heard::complete, 7000 + rank)) {
      pmix.fence();
      pmix.events().raise(7000 + other.rank(), List.of(other), new Info("why", Value.of("test")));
      if (heard.join() instanceof Event(int code, Proc source, List<Info> details)) {
        IO.println(
            "event "
                + code
                + " from "
                + source.rank()
                + " "
                + details.stream()
                    .filter(info -> info.key().equals("why"))
                    .map(UsesPmix::text)
                    .toList());
      }
    }
  }

  static void export(KeySpaces spaces, Path file, boolean write) throws IOException {
    if (write) {
      spaces.create("kept");
      for (int i = 0; i < VALUES.size(); i++) {
        spaces.put("kept", "k" + i, VALUES.get(i));
      }
      Files.writeString(file, HexFormat.of().formatHex(spaces.export("kept")) + "\n");
      spaces.destroy("kept");
    }
    String name = spaces.importFrom(HexFormat.of().parseHex(Files.readString(file).strip()));
    for (String key : spaces.keys(name)) {
      IO.println(name + " " + key + " " + text(spaces.get(name, key).orElseThrow()));
    }
  }

  /** The compiler copies some of these into a program's classes. */
  static void constants() {
    IO.println(List.of(Proc.ALL, Proc.ANY, Event.DIED, Event.JOB_END, Event.KILLED, Event.RELEASE));
    IO.println(Stream.of(Range.values()).map(range -> range + "=" + range.code()).toList());
    IO.println(Stream.of(Persistence.values()).map(each -> each + "=" + each.code()).toList());
  }

  static String text(Value value) {
    return value.type().code()
        + ":"
        + switch (value) {
          case Value.None() -> "none";
          case Value.Bool(boolean on) -> String.valueOf(on);
          case Value.Int(DataType _, long number) -> String.valueOf(number);
          case Value.Real(DataType _, double number) -> String.valueOf(number);
          case Value.Text(DataType _, String text) -> text;
          case Value.Bytes(DataType _, byte[] bytes) -> Arrays.toString(bytes);
          case Value.Array(DataType _, List<Value> all) ->
              all.stream().map(UsesPmix::text).toList();
          case Value.Struct(DataType _, List<Value> all) ->
              all.stream().map(UsesPmix::text).toList();
          case Info(String key, Value inner, int _) -> key + "=" + text(inner);
          case Proc(String job, int rank) -> job + "." + rank;
        };
  }
}
