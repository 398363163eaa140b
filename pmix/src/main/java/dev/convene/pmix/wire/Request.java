package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a client asks of its server: one record a command. Newer libraries append items to some
 * requests, so whatever follows the known ones is left unread.
 */
public sealed interface Request {
  /** The command's number on the wire. */
  int command();

  /** Writes what follows the command. */
  default void writeArguments(Packer out) {}

  default byte[] toArray(Encoding encoding) {
    Packer out = new Packer(encoding).integer(DataType.COMMAND, command());
    writeArguments(out);
    return out.toArray();
  }

  static Request read(Unpacker in) {
    int command = (int) in.integer(DataType.COMMAND);
    return switch (command) {
      case Describe.COMMAND -> new Describe();
      case Abort.COMMAND -> new Abort(in.status().code(), in.string());
      case Commit.COMMAND -> Commit.read(in);
      case Fence.COMMAND -> new Fence(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case Get.COMMAND -> Get.read(in);
      case Finalize.COMMAND -> new Finalize();
      case Publish.COMMAND -> new Publish(in.integer(DataType.UINT32), Directives.read(in));
      case Lookup.COMMAND ->
          new Lookup(in.integer(DataType.UINT32), in.strings(), Directives.read(in));
      case Unpublish.COMMAND ->
          new Unpublish(in.integer(DataType.UINT32), in.strings(), Directives.read(in));
      case Spawn.COMMAND ->
          new Spawn(
              Directives.read(in),
              in.list(DataType.APP, Value.Struct.class).stream().map(Program::of).toList());
      case Connect.COMMAND -> new Connect(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case Disconnect.COMMAND ->
          new Disconnect(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case Notify.COMMAND ->
          new Notify(in.status().code(), Range.of(in.integer(DataType.RANGE)), Directives.read(in));
      case RegisterEvents.COMMAND ->
          new RegisterEvents(
              in.list(DataType.STATUS, Value.class).stream().map(Value::asInt).toList());
      case DeregisterEvents.COMMAND -> DeregisterEvents.read(in);
      case Query.COMMAND ->
          new Query(
              in.list(DataType.QUERY, Value.Struct.class).stream()
                  .map(Query.Question::of)
                  .toList());
      case Log.COMMAND -> new Log(in.integer(DataType.TIME), Directives.read(in));
      case Construct.COMMAND ->
          new Construct(in.string(), in.list(DataType.PROC, Proc.class), Directives.read(in));
      case Destruct.COMMAND -> new Destruct(in.string());
      case ResolvePeers.COMMAND -> new ResolvePeers(in.string(), in.string());
      case ResolveHosts.COMMAND -> new ResolveHosts(in.string());
      case JobControl.COMMAND ->
          new JobControl(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case Refresh.COMMAND -> new Refresh(new Proc(in.string(), in.rank()));
      default -> new Other(command);
    };
  }

  /** Asks for the {@link JobInfo}. */
  record Describe() implements Request {
    private static final int COMMAND = 0;

    @Override
    public int command() {
      return COMMAND;
    }
  }

  /** Ends the job. The processes that a client names are not kept: a job fails as a whole. */
  record Abort(int code, String message) implements Request {
    private static final int COMMAND = 1;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      out.status(new Status(code)).string(message).list(DataType.PROC, List.of());
    }
  }

  /** Publishes values to the same host and to the others. A global value is in both maps. */
  record Commit(Map<String, Value> local, Map<String, Value> remote) implements Request {
    private static final int COMMAND = 2;
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int GLOBAL = 3;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      if (!local.isEmpty()) {
        out.integer(DataType.SCOPE, LOCAL).buffer(out.nested().entries(local));
      }
      if (!remote.isEmpty()) {
        out.integer(DataType.SCOPE, REMOTE).buffer(out.nested().entries(remote));
      }
    }

    private static Commit read(Unpacker in) {
      Commit commit = new Commit(new LinkedHashMap<>(), new LinkedHashMap<>());
      while (in.hasMore()) {
        long scope = in.integer(DataType.SCOPE);
        if (scope < LOCAL || scope > GLOBAL) {
          throw in.malformed("a commit names the unknown scope " + scope);
        }
        Map<String, Value> entries = in.buffer().entries();
        if (scope != REMOTE) {
          commit.local.putAll(entries);
        }
        if (scope != LOCAL) {
          commit.remote.putAll(entries);
        }
      }
      return commit;
    }
  }

  /** Waits until all the participants have asked the same. */
  record Fence(List<Proc> participants, Directives directives) implements Request {
    private static final int COMMAND = 3;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.list(DataType.PROC, participants));
    }
  }

  /**
   * Asks for a process's values, as {@link ProcData}.
   *
   * @param key the one that is waited for, or empty for whatever the process commits
   */
  record Get(Proc owner, String key, Directives directives) implements Request {
    private static final int COMMAND = 4;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.string(owner.job()).rank(owner.rank()));
      if (!key.isEmpty()) {
        out.string(key);
      }
    }

    private static Get read(Unpacker in) {
      Proc owner = new Proc(in.string(), in.rank());
      Directives directives = Directives.read(in);
      return new Get(owner, in.hasMore() ? in.string() : "", directives);
    }
  }

  /** Says that the client is done, so that its end is no failure. */
  record Finalize() implements Request {
    private static final int COMMAND = 5;

    @Override
    public int command() {
      return COMMAND;
    }
  }

  /** Publishes names. Entries whose keys are the standard's are directives. */
  record Publish(long user, Directives entries) implements Request {
    private static final int COMMAND = 6;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      entries.write(out.integer(DataType.UINT32, user));
    }
  }

  /** Asks for published names. */
  record Lookup(long user, List<String> names, Directives directives) implements Request {
    private static final int COMMAND = 7;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.integer(DataType.UINT32, user).strings(names));
    }
  }

  /** Takes back some of the caller's names, or with none, all. */
  record Unpublish(long user, List<String> names, Directives directives) implements Request {
    private static final int COMMAND = 8;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.integer(DataType.UINT32, user).strings(names));
    }
  }

  /** Starts a job. */
  record Spawn(Directives directives, List<Program> programs) implements Request {
    private static final int COMMAND = 9;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out);
      out.list(DataType.APP, programs.stream().map(Program::toValue).toList());
    }
  }

  /** A fence that also tells each participant of the others' jobs. */
  record Connect(List<Proc> participants, Directives directives) implements Request {
    private static final int COMMAND = 10;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.list(DataType.PROC, participants));
    }
  }

  /** The fence that undoes a connect. */
  record Disconnect(List<Proc> participants, Directives directives) implements Request {
    private static final int COMMAND = 11;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.list(DataType.PROC, participants));
    }
  }

  /** Raises an event. The client tells its own handlers itself. */
  record Notify(int code, Range range, Directives details) implements Request {
    static final int COMMAND = 12;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      details.write(out.status(new Status(code)).integer(DataType.RANGE, range.code()));
    }
  }

  /** Asks to be told of events with these codes, or with none, of all. */
  record RegisterEvents(List<Integer> codes) implements Request {
    private static final int COMMAND = 13;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      Directives.NONE.write(
          out.list(
              DataType.STATUS,
              codes.stream().map(code -> new Value.Int(DataType.STATUS, code)).toList()));
    }
  }

  /** Takes registrations back. This command alone must get no reply. */
  record DeregisterEvents(List<Integer> codes) implements Request {
    /** The code that stands for a registration that named none. */
    public static final int ALL = Integer.MIN_VALUE;

    private static final int COMMAND = 14;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      codes.forEach(code -> out.status(new Status(code)));
    }

    private static DeregisterEvents read(Unpacker in) {
      List<Integer> codes = new ArrayList<>();
      while (in.hasMore()) {
        codes.add(in.status().code());
      }
      return new DeregisterEvents(codes);
    }
  }

  /** Asks about the pool. */
  record Query(List<Question> questions) implements Request {
    private static final int COMMAND = 15;

    /** Some keys, and what narrows them. */
    public record Question(List<String> keys, Directives qualifiers) {
      private static Question of(Value.Struct query) {
        return new Question(
            Program.strings(query.fields().get(0)), Directives.of(query.fields().get(1)));
      }

      private Value toValue() {
        return new Value.Struct(
            DataType.QUERY,
            List.of(
                Program.texts(keys),
                new Value.Array(DataType.INFO, List.copyOf(qualifiers.entries()))));
      }
    }

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      out.list(DataType.QUERY, questions.stream().map(Question::toValue).toList());
    }
  }

  /** Asks for text to be written. Each entry's key says where. */
  record Log(long time, Directives entries) implements Request {
    private static final int COMMAND = 16;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      entries.write(out.integer(DataType.TIME, time));
      Directives.NONE.write(out);
    }
  }

  /** A fence that makes a group, and gives it a number that no other has. */
  record Construct(String group, List<Proc> members, Directives directives) implements Request {
    private static final int COMMAND = 24;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.string(group).list(DataType.PROC, members));
    }
  }

  /**
   * The fence that ends a group. What follows its name differs between releases, and is not needed.
   */
  record Destruct(String group) implements Request {
    private static final int COMMAND = 28;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      Directives.NONE.write(out.string(group));
    }
  }

  /** Asks who runs on a host: of one job, or if its name is empty, of all. */
  record ResolvePeers(String host, String job) implements Request {
    private static final int COMMAND = 37;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      out.string(host).string(job);
    }
  }

  /** Asks for the hosts of a job, or if its name is empty, of all. */
  record ResolveHosts(String job) implements Request {
    private static final int COMMAND = 38;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      out.string(job);
    }
  }

  /** Asks for something to be done to processes, such as removing files when they end. */
  record JobControl(List<Proc> targets, Directives directives) implements Request {
    private static final int COMMAND = 18;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      directives.write(out.list(DataType.PROC, targets));
    }
  }

  /** Asks for a process's values as they are now, to replace those that the client has cached. */
  record Refresh(Proc owner) implements Request {
    private static final int COMMAND = 33;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      out.string(owner.job()).rank(owner.rank());
    }
  }

  /** A command whose arguments are not known here. */
  record Other(int command) implements Request {}
}
