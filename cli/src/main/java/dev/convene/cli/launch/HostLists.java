package dev.convene.cli.launch;

import static java.util.Objects.requireNonNull;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Seat;
import dev.convene.runtime.plan.dialect.DialectRules.Trait;
import dev.convene.runtime.plan.hosts.Allocation;
import dev.convene.runtime.plan.hosts.Hostfile;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.Rankfile;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * Works out which hosts each program may use. A hostfile selects from the allocation, and {@code
 * -H} selects from the hostfile. Any of the three may be absent.
 */
final class HostLists {
  /** Whether hostfiles and rankfiles are read. Made-up hosts would not match their names. */
  enum HostFiles {
    READ,
    SKIP
  }

  private final CommandLine line;
  private final ProgramPlacements placements;
  private final Consumer<String> warn;
  private final String localHost;
  private final boolean readsFiles;
  private final boolean listed;
  private final boolean pooled;
  private final Optional<Setting> defaultFile;
  private final OptionalInt defaultSlots;
  private final List<HostEntry> allocation;
  private final List<List<HostEntry>> components = new ArrayList<>();
  private final Map<String, List<HostEntry>> files = new HashMap<>();
  private final Map<String, HostEntry> used = new LinkedHashMap<>();
  private final List<Seat> seats = new ArrayList<>();

  /** The slots that the {@code -H} of earlier programs have given each host. */
  private final Map<String, Integer> listedSlots = new HashMap<>();

  /** The placement of the program whose hosts are being worked out. */
  private PlacementOptions placement;

  private boolean tookDefaultSlots;

  /** The hosts that have {@code met} at a rendezvous take the place of an allocation. */
  HostLists(
      CommandLine line,
      ProgramPlacements placements,
      List<HostEntry> met,
      HostFiles hostFiles,
      Consumer<String> warn)
      throws JobException {
    this.line = line;
    this.placements = placements;
    this.warn = warn;
    readsFiles = hostFiles == HostFiles.READ;
    placement = placements.of(0);
    localHost = line.caller().host();
    // A job in a pool chooses from the pool's hosts, which only the pool knows.
    pooled = line.all().has(Option.POOL);
    defaultSlots = defaultSlots(line);
    if (pooled || !met.isEmpty()) {
      allocation = new ArrayList<>(met);
      if (defaultSlots.isPresent() && !met.isEmpty()) {
        tookDefaultSlots = true;
        allocation.replaceAll(host -> host.slots(defaultSlots.getAsInt()));
      }
    } else {
      allocation = withOwnName(Allocation.of(line.caller().environment(), line.caller().files()));
      for (List<HostEntry> component : Allocation.components(line.caller().environment())) {
        components.add(withOwnName(component));
      }
    }
    listed =
        line.all().last(Option.HOSTS, Option.HOSTFILE).isPresent()
            || placement.sequenceFile().isPresent();
    defaultFile = allocation.isEmpty() && !pooled ? defaultFile() : Optional.empty();
    if (readsFiles && placement.rankfile().isPresent()) {
      readRankfile(line.caller().files().text(placement.rankfile().get()));
    }
  }

  /** Open MPI's parameter for the same means nothing to Hydra. */
  static OptionalInt defaultSlots(CommandLine line) throws JobException {
    return line.all()
            .last(Option.DEFAULT_SLOTS)
            .filter(slots -> !line.hydra() || slots.flag().endsWith("-default-slots"))
            .isPresent()
        ? line.all().count(Option.DEFAULT_SLOTS)
        : OptionalInt.empty();
  }

  /** A site's default hostfile may be missing if the job names its hosts. */
  private Optional<Setting> defaultFile() {
    Setting file = line.all().last(Option.DEFAULT_HOSTFILE).orElse(null);
    if (file != null && listed && !line.hydra() && line.implied().list().contains(file)) {
      try {
        line.caller().files().read(file.path());
      } catch (JobException e) {
        warn.accept(file.flag() + " is ignored: " + e.getMessage());
        return Optional.empty();
      }
    }
    return Optional.ofNullable(file);
  }

  /** Whether no option or allocation names a host, or says how many ranks a host takes. */
  boolean isImplicit() {
    return allocation.isEmpty()
        && placement.slotsPerEntry().isEmpty()
        && (pooled || defaultSlots.isEmpty())
        && seats.isEmpty()
        && !listed
        && defaultFile.isEmpty();
  }

  /** The entries of a program, by its index. With none, it may use any host of the job. */
  List<HostEntry> of(int program) throws JobException {
    placement = placements.of(program);
    if (!seats.isEmpty()) {
      return List.of();
    }
    List<HostEntry> entries = new ArrayList<>(named(program));
    if (entries.isEmpty()
        && !listed
        && (placement.slotsPerEntry().isPresent()
            || placement.noLocal()
            || (defaultSlots.isPresent() && !pooled))) {
      entries.add(HostEntry.of(localHost));
    }
    if (placement.noLocal()
        && entries.removeIf(entry -> Hosts.isOwn(entry.name(), localHost))
        && entries.isEmpty()) {
      throw new JobException("--nolocal leaves no host to run on");
    }
    if (placement.slotsPerEntry().isPresent() && !countsOverridePerHost(program)) {
      int slots = placement.slotsPerEntry().getAsInt();
      entries.replaceAll(entry -> entry.slots(slots));
    }
    if (!pooled) {
      entries.replaceAll(this::withDefaultSlots);
    }
    for (HostEntry entry : Hosts.merged(entries)) {
      used.putIfAbsent(entry.name().toLowerCase(Locale.ROOT), entry);
    }
    entries.replaceAll(
        entry ->
            entry.name(requireNonNull(used.get(entry.name().toLowerCase(Locale.ROOT))).name()));
    return entries;
  }

  private HostEntry withDefaultSlots(HostEntry entry) {
    if (entry.slots().isPresent() || defaultSlots.isEmpty()) {
      return entry;
    }
    tookDefaultSlots = true;
    return entry.slots(defaultSlots.getAsInt());
  }

  /** Call it after {@link #of} for all programs. A site's default earns no warning. */
  void warnOfUnusedDefaultSlots() {
    Setting given = line.all().last(Option.DEFAULT_SLOTS).orElse(null);
    if (given != null && !tookDefaultSlots && !line.implied().list().contains(given)) {
      warn.accept(
          given.flag()
              + " is ignored: "
              + (pooled
                  ? "the pool's hosts have their slots already"
                  : "each host has a number of slots already; in -H, NAME has one, and NAME:* the default"));
    }
  }

  private boolean countsOverridePerHost(int program) {
    Setting perHost = line.all().last(Option.PER_HOST, Option.ONE_PER_HOST).orElse(null);
    if (perHost == null
        || perHost.option() != Option.PER_HOST
        || !line.dialect().has(Trait.SLOTS_ARE_CORES)
        || line.all().has(Option.HOSTS)
        || hostfile(program).filter(HostLists::isMachinefile).isEmpty()) {
      return false;
    }
    warn.accept(
        perHost.flag() + " is ignored: in Intel MPI the counts of a -machinefile override it");
    return true;
  }

  private static boolean isMachinefile(Setting file) {
    return file.flag().endsWith("-machinefile") || file.flag().endsWith("-machine");
  }

  private Optional<Setting> hostfile(int program) {
    return line.programs()
        .get(program)
        .own()
        .last(Option.HOSTFILE)
        .or(() -> line.programs().getFirst().own().last(Option.HOSTFILE))
        .or(() -> defaultFile);
  }

  /** Intel MPI reads only the names of a list that is no machinefile. */
  private List<HostEntry> namesOnly(List<HostEntry> entries, Setting source) {
    if (!line.dialect().has(Trait.SLOTS_ARE_CORES) || isMachinefile(source)) {
      return entries;
    }
    if (entries.stream().anyMatch(entry -> entry.slots().orElse(1) != 1)) {
      warn.accept(
          "the counts in "
              + source.flag()
              + " are ignored: Intel MPI reads them only in a -machinefile");
    }
    return Hosts.runs(entries).stream()
        .map(
            entry ->
                new HostEntry(
                    entry.name(),
                    entry.user(),
                    OptionalInt.empty(),
                    entry.maxSlots(),
                    entry.binding(),
                    entry.port()))
        .toList();
  }

  /** An entry with the slots that earlier programs' lists have given its host, and its own. */
  private HostEntry addedUp(HostEntry entry) {
    return entry.slots().isEmpty()
        ? entry
        : entry.slots(
            listedSlots.merge(
                entry.name(),
                entry.slots().getAsInt(),
                (earlier, own) -> Math.clamp((long) earlier + own, 0, Integer.MAX_VALUE / 2)));
  }

  List<Seat> seats() {
    return seats;
  }

  /** Every host that {@link #of} has given, once. */
  List<HostEntry> all() {
    return List.copyOf(used.values());
  }

  private List<HostEntry> withOwnName(List<HostEntry> allocated) throws JobException {
    // srun starts this host too, and knows it only by Slurm's name.
    return allocated.isEmpty()
            || StarterOptions.starter(line, List.of(), warning -> {}) == Access.Engine.SLURM
        ? allocated
        : Hosts.withOwnName(allocated, localHost);
  }

  private List<HostEntry> named(int program) throws JobException {
    Settings first = line.programs().getFirst().own();
    Settings own = line.programs().get(program).own();
    Optional<Setting> setting = hostfile(program);
    Optional<String> file =
        placement.sequenceFile().isPresent() || setting.isEmpty()
            ? placement.sequenceFile()
            : Optional.of(setting.get().path());
    List<Setting> lists = own.all(Option.HOSTS);
    lists = lists.isEmpty() && line.hydra() ? first.all(Option.HOSTS) : lists;

    // In Hydra, a list takes the place of a file.
    boolean fromFile = readsFiles && file.isPresent() && (lists.isEmpty() || !line.hydra());
    List<HostEntry> outer = fromFile ? file(file.get(), setting) : allocation;
    if (lists.isEmpty()) {
      // As under srun, programs that are as many as a heterogeneous job's components get one each.
      boolean paired =
          components.size() == line.programs().size() && placement.rankfile().isEmpty();
      return paired && !fromFile ? components.get(program) : outer;
    }
    List<HostEntry> wanted = new ArrayList<>();
    for (Setting list : lists) {
      try {
        wanted.addAll(Hostfile.list(list.text()));
      } catch (JobException e) {
        throw list.wrap(e);
      }
    }
    List<HostEntry> chosen =
        selectFrom(
            namesOnly(wanted, lists.getLast()),
            outer,
            fromFile ? "the hostfile" : "the allocation");
    return outer.isEmpty()
            && line.dialect().has(Trait.HOST_LISTS_ADD_UP)
            && !placement.isSequential()
        ? chosen.stream().map(this::addedUp).toList()
        : chosen;
  }

  /** A hostfile's entries. It is read only once, since it may be a pipe. */
  private List<HostEntry> file(String name, Optional<Setting> source) throws JobException {
    List<HostEntry> entries = files.get(name);
    if (entries == null) {
      entries = new ArrayList<>(Hostfile.read(line.caller().files().text(name)));
      entries.replaceAll(this::withDefaultSlots);
      if (line.hydra()) {
        entries.replaceAll(entry -> entry.slots().isPresent() ? entry : entry.slots(1));
      }
      entries = source.isPresent() ? namesOnly(entries, source.get()) : entries;
      entries = selectFrom(entries, allocation, "the allocation");
      files.put(name, entries);
    }
    return entries;
  }

  private List<HostEntry> selectFrom(List<HostEntry> wanted, List<HostEntry> outer, String origin)
      throws JobException {
    List<HostEntry> entries = outer.isEmpty() ? Hosts.respelled(wanted, localHost) : wanted;
    entries = placement.counted(entries);
    return outer.isEmpty() ? entries : new Hosts(outer, localHost, origin).select(entries);
  }

  private void readRankfile(TextFile rankfile) throws JobException {
    List<HostEntry> outer = Hosts.merged(named(0));
    List<Seat> read =
        Rankfile.read(rankfile, outer.isEmpty() ? List.of(HostEntry.of(localHost)) : outer);
    List<HostEntry> hosts = read.stream().map(seat -> HostEntry.of(seat.host())).toList();
    hosts =
        outer.isEmpty()
            ? Hosts.respelled(hosts, localHost)
            : new Hosts(outer, localHost, "the job's hosts").select(hosts);
    for (HostEntry host : hosts) {
      used.putIfAbsent(host.name().toLowerCase(Locale.ROOT), host);
      seats.add(new Seat(host.name(), read.get(seats.size()).spots()));
    }
  }
}
