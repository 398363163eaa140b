package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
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
      case RegisterEvents.COMMAND -> new RegisterEvents();
      case DeregisterEvents.COMMAND -> new DeregisterEvents();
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

  /** Asks to be told of events. */
  record RegisterEvents() implements Request {
    private static final int COMMAND = 13;

    @Override
    public int command() {
      return COMMAND;
    }

    @Override
    public void writeArguments(Packer out) {
      Directives.NONE.write(out.list(DataType.STATUS, List.of()));
    }
  }

  /** Takes a registration back. This command alone must get no reply. */
  record DeregisterEvents() implements Request {
    private static final int COMMAND = 14;

    @Override
    public int command() {
      return COMMAND;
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
