package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A client's request, with one record for each PMIx command. Newer libraries append items to some
 * requests, so whatever follows the known ones is left unread.
 */
public sealed interface PmixRequest {
  /** Writes the command and its arguments. */
  void write(Packer out);

  default byte[] toArray(Encoding encoding) {
    Packer out = new Packer(encoding);
    write(out);
    return out.toArray();
  }

  static PmixRequest read(Unpacker in) {
    return CommandCodes.read(in);
  }

  /** Asks for the {@link JobInfo}. */
  record Describe() implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(CommandCodes.DESCRIBE);
    }
  }

  /** Ends the job. The processes that a client names are not kept: a job fails as a whole. */
  record Abort(int code, String message) implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(CommandCodes.ABORT)
          .status(new Status(code))
          .string(message)
          .list(DataType.PROC, List.of());
    }
  }

  /** Publishes values to the same host and to the others. A global value is in both maps. */
  record Commit(Map<String, Value> local, Map<String, Value> remote) implements PmixRequest {
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int GLOBAL = 3;

    @Override
    public void write(Packer out) {
      out.command(CommandCodes.COMMIT);
      if (!local.isEmpty()) {
        out.integer(DataType.SCOPE, LOCAL).buffer(out.nested().entries(local));
      }
      if (!remote.isEmpty()) {
        out.integer(DataType.SCOPE, REMOTE).buffer(out.nested().entries(remote));
      }
    }

    static Commit read(Unpacker in) {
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
  record Fence(List<Proc> participants, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(out.command(CommandCodes.FENCE).list(DataType.PROC, participants));
    }
  }

  /**
   * Asks for a process's values, as {@link ProcData}.
   *
   * @param key the one that is waited for, or empty for whatever the process commits
   */
  record Get(Proc owner, String key, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(out.command(CommandCodes.GET).string(owner.job()).rank(owner.rank()));
      if (!key.isEmpty()) {
        out.string(key);
      }
    }

    static Get read(Unpacker in) {
      Proc owner = new Proc(in.string(), in.rank());
      Directives directives = Directives.read(in);
      return new Get(owner, in.hasMore() ? in.string() : "", directives);
    }
  }

  /** Says that the client is done, so that its end is no failure. */
  record Finalize() implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(CommandCodes.FINALIZE);
    }
  }

  /** Publishes names. Entries whose keys are the standard's are directives. */
  record Publish(long user, Directives entries) implements PmixRequest {
    @Override
    public void write(Packer out) {
      entries.write(out.command(CommandCodes.PUBLISH).integer(DataType.UINT32, user));
    }
  }

  /** Asks for published names. */
  record Lookup(long user, List<String> names, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(
          out.command(CommandCodes.LOOKUP).integer(DataType.UINT32, user).strings(names));
    }
  }

  /** Unpublishes these names, or with none, all of the caller's. */
  record Unpublish(long user, List<String> names, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(
          out.command(CommandCodes.UNPUBLISH).integer(DataType.UINT32, user).strings(names));
    }
  }

  /** Starts a job. */
  record Spawn(Directives directives, List<Program> programs) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(out.command(CommandCodes.SPAWN));
      out.list(DataType.APP, programs.stream().map(Program::toValue).toList());
    }
  }

  /** A fence that also tells each participant of the others' jobs. */
  record Connect(List<Proc> participants, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(out.command(CommandCodes.CONNECT).list(DataType.PROC, participants));
    }
  }

  /** The fence that undoes a connect. */
  record Disconnect(List<Proc> participants, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(out.command(CommandCodes.DISCONNECT).list(DataType.PROC, participants));
    }
  }

  /** Raises an event. The client tells its own handlers itself. */
  record Notify(int code, Range range, Directives details) implements PmixRequest {
    @Override
    public void write(Packer out) {
      details.write(
          out.command(CommandCodes.NOTIFY)
              .status(new Status(code))
              .integer(DataType.RANGE, range.code()));
    }
  }

  /** Registers for the events with these codes, or with no codes for all events. */
  record RegisterEvents(List<Integer> codes) implements PmixRequest {
    @Override
    public void write(Packer out) {
      Directives.NONE.write(
          out.command(CommandCodes.REGISTER_EVENTS)
              .list(
                  DataType.STATUS,
                  codes.stream().map(code -> new Value.Int(DataType.STATUS, code)).toList()));
    }
  }

  /** Ends registrations. This command alone must get no reply. */
  record DeregisterEvents(List<Integer> codes) implements PmixRequest {
    /** The code that stands for a registration that named none. */
    public static final int ALL = Integer.MIN_VALUE;

    @Override
    public void write(Packer out) {
      out.command(CommandCodes.DEREGISTER_EVENTS);
      codes.forEach(code -> out.status(new Status(code)));
    }

    static DeregisterEvents read(Unpacker in) {
      List<Integer> codes = new ArrayList<>();
      while (in.hasMore()) {
        codes.add(in.status().code());
      }
      return new DeregisterEvents(codes);
    }
  }

  /** Asks about the pool. */
  record Query(List<Question> questions) implements PmixRequest {
    /** Some keys, and what narrows them. */
    public record Question(List<String> keys, Directives qualifiers) {
      static Question of(Value.Struct query) {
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
    public void write(Packer out) {
      out.command(CommandCodes.QUERY)
          .list(DataType.QUERY, questions.stream().map(Question::toValue).toList());
    }
  }

  /** Asks for text to be written. Each entry's key says where. */
  record Log(long time, Directives entries) implements PmixRequest {
    @Override
    public void write(Packer out) {
      entries.write(out.command(CommandCodes.LOG).integer(DataType.TIME, time));
      Directives.NONE.write(out);
    }
  }

  /** A fence that makes a group, and gives it a unique context id. */
  record Construct(String group, List<Proc> members, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(
          out.command(CommandCodes.CONSTRUCT).string(group).list(DataType.PROC, members));
    }
  }

  /**
   * The fence that ends a group.
   *
   * @param members sent to the servers that want them, and left unread: only the client's release
   *     tells whether they follow
   */
  record Destruct(String group, List<Proc> members) implements PmixRequest {
    public Destruct(String group) {
      this(group, List.of());
    }

    /** The form that a server of this release reads. */
    public static Destruct of(String group, List<Proc> members, String release) {
      return new Destruct(group, Handshake.isAtLeast(release, 4, 2, 4) ? members : List.of());
    }

    @Override
    public void write(Packer out) {
      out.command(CommandCodes.DESTRUCT).string(group);
      Directives.NONE.write(members.isEmpty() ? out : out.list(DataType.PROC, members));
    }
  }

  /** Asks for the ranks on a host: those of one job, or of all jobs if the name is empty. */
  record ResolvePeers(String host, String job) implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(CommandCodes.RESOLVE_PEERS).string(host).string(job);
    }
  }

  /** Asks for the hosts of a job, or if its name is empty, of all. */
  record ResolveHosts(String job) implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(CommandCodes.RESOLVE_HOSTS).string(job);
    }
  }

  /** Asks for something to be done to processes, such as removing files when they end. */
  record JobControl(List<Proc> targets, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(out.command(CommandCodes.JOB_CONTROL).list(DataType.PROC, targets));
    }
  }

  /**
   * Asks the server to watch for the caller's signs of life, or to stop that.
   *
   * @param code the event that the caller wants raised when they cease
   */
  record Monitor(Info action, int code, Directives directives) implements PmixRequest {
    @Override
    public void write(Packer out) {
      directives.write(
          out.command(CommandCodes.MONITOR)
              .item(DataType.INFO, List.of(action))
              .status(new Status(code)));
    }
  }

  /** Asks for a process's values as they are now, to replace those that the client has cached. */
  record Refresh(Proc owner) implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(CommandCodes.REFRESH).string(owner.job()).rank(owner.rank());
    }
  }

  /** A command whose arguments are not known here. */
  record Other(int command) implements PmixRequest {
    @Override
    public void write(Packer out) {
      out.command(command);
    }
  }
}
