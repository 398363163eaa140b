package dev.convene.runtime.plan.dialect;

import java.util.List;

/**
 * The table of what each exact dialect does otherwise than Convene. Other code asks for a column or
 * a {@link Trait}, and never for a dialect by name.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum DialectRules {
  /** Convene's own rules, which the dialects {@code openmpi} and {@code hydra} have. */
  CONVENE(Mapper.CONVENE, Tags.PLAIN, List.of(), List.of(), List.of(), List.of(), List.of()),

  OPENMPI4(
      Mapper.ORTE,
      new Tags("%c", "[%j,%n]", "[%n]", "[%j,%n][%h]", "<%s>:"),
      List.of(
          Trait.STRICT_SLOTS,
          Trait.LAST_PLACEMENT_WINS,
          Trait.STDOUT_IS_TERMINAL,
          Trait.EXPORT_IS_FOR_ONE_PROGRAM),
      Names.OF_HYDRA,
      List.of(
          "OMPI_COMMAND=<command>",
          "OMPI_ARGV=<arguments>",
          "OMPI_NUM_APP_CTX=<programs>",
          "OMPI_APP_CTX_NUM_PROCS=<sizes>",
          "OMPI_MCA_initial_wdir=<directory>",
          "OMPI_MCA_orte_num_nodes=<hosts>",
          "HFI_NO_BACKTRACE=1",
          "IPATH_NO_BACKTRACE=1"),
      List.of("I_MPI_*", "HYDRA_*", "MPICH_*", "MPIR_*", "PRTE_*", "OMPI_MCA_*_default_*_policy"),
      List.of("openmpi")),

  OPENMPI5(
      Mapper.PRRTE,
      new Tags("[%c]", "[%j,%n]", "[%n]", "[%j,%n][%h]", "<%s>: "),
      List.of(
          Trait.STRICT_SLOTS,
          Trait.HOST_LISTS_ADD_UP,
          Trait.FIRST_PLACEMENT_WINS,
          Trait.FINALIZED_RANK_FAILS_ONLY_FENCE,
          Trait.STDOUT_IS_TERMINAL),
      Names.OF_HYDRA,
      List.of(
          "OMPI_COMMAND=<first command>",
          "OMPI_ARGV=<first arguments>",
          "OMPI_NUM_APP_CTX=<programs>",
          "OMPI_APP_CTX_NUM_PROCS=<sizes of several>",
          "OMPI_MCA_initial_wdir=<directory>",
          "OMPI_MCA_num_procs=<size>",
          "OMPI_WORLD_SIZE=<size>",
          "OMPI_WORLD_LOCAL_SIZE=<local size>"),
      List.of(
          "I_MPI_*", "HYDRA_*", "MPICH_*", "MPIR_*", "OMPI_MCA_hwloc_*", "*_MCA_*_base_*_policy"),
      List.of("openmpi", "prte")),

  MPICH(
      Mapper.CONVENE,
      Tags.PLAIN,
      List.of(
          Trait.BINDS_AS_HYDRA,
          Trait.MAPPING_BINDS_NOTHING,
          Trait.EACH_PROGRAM_FILLS_SLOTS,
          Trait.NO_UNIVERSE),
      Names.OF_OPEN_MPI,
      List.of("GFORTRAN_UNBUFFERED_PRECONNECTED=y", "PMI_HOSTNAME=<host>"),
      List.of("OMPI_*", "PRTE_*", "I_MPI_*"),
      List.of()),

  INTEL(
      Mapper.CONVENE,
      Tags.PLAIN,
      List.of(Trait.PINS, Trait.SLOTS_ARE_CORES, Trait.EACH_PROGRAM_FILLS_SLOTS, Trait.NO_UNIVERSE),
      Names.OF_OPEN_MPI,
      List.of("GFORTRAN_UNBUFFERED_PRECONNECTED=y"),
      List.of("OMPI_*", "PRTE_*"),
      List.of());

  /** Whose way to map, rank and bind is followed, with its defaults. */
  public enum Mapper {
    /** Convene's, which is also Hydra's where the mapping cycles over the hosts. */
    CONVENE,
    /** That of Open MPI 4's launcher. */
    ORTE,
    /** That of Open MPI 5's launcher. */
    PRRTE
  }

  /** One difference from Convene's own rules. */
  public enum Trait {
    /** More ranks than slots need {@code --oversubscribe}. */
    STRICT_SLOTS,
    /** The slots of a host add up over the {@code -H} of several programs. */
    HOST_LISTS_ADD_UP,
    /**
     * A host has a slot for each core, or as many as {@code -ppn} says. Only the counts of a {@code
     * -machinefile} are read, and they override {@code -ppn}.
     */
    SLOTS_ARE_CORES,
    /** A program with no {@code -n} gets a rank for every slot of its host list, free or not. */
    EACH_PROGRAM_FILLS_SLOTS,
    /** The first program's placement options hold for all, and those of the others are ignored. */
    FIRST_PLACEMENT_WINS,
    /** Where programs differ in a placement option, the last one's holds for all. */
    LAST_PLACEMENT_WINS,
    /** A binding starts in the part that its rank is mapped to, and may reach beyond it. */
    BINDS_AS_HYDRA,
    /** {@code -map-by} binds nothing without {@code -bind-to}. */
    MAPPING_BINDS_NOTHING,
    /** Ranks are pinned as by Intel MPI, and {@code -bind-to} and {@code -map-by} are ignored. */
    PINS,
    /** A fence that lacks a rank which has finalized and exited fails, and the job goes on. */
    FINALIZED_RANK_FAILS_ONLY_FENCE,
    /** A rank's stdout is a terminal, so C's stdio writes each line at once. */
    STDOUT_IS_TERMINAL,
    /** {@code -x} before the first program is for that program alone. */
    EXPORT_IS_FOR_ONE_PROGRAM,
    /** PMI tells no universe size unless {@code -usize} asks for one. */
    NO_UNIVERSE
  }

  /**
   * The pieces of a line's tag, as templates of the console.
   *
   * @param time starts the tag if times are asked for; if empty, Convene's own timestamp does
   * @param tag names the rank for {@code --tag-output}
   * @param rank names it for {@code --output rank}
   * @param detailed names it for {@code --output tag-detailed}
   * @param end ends a tag that has any of those
   */
  public record Tags(String time, String tag, String rank, String detailed, String end) {
    static final Tags PLAIN = new Tags("", "[%r] ", "[%r] ", "[%r %h] ", "");
  }

  /** The variables by which scripts tell which launcher has started them. */
  private static final class Names {
    static final List<String> OF_HYDRA =
        List.of("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS");
    static final List<String> OF_OPEN_MPI =
        List.of(
            "OMPI_COMM_WORLD_RANK",
            "OMPI_COMM_WORLD_SIZE",
            "OMPI_COMM_WORLD_LOCAL_RANK",
            "OMPI_COMM_WORLD_LOCAL_SIZE",
            "OMPI_COMM_WORLD_NODE_RANK",
            "OMPI_UNIVERSE_SIZE");
  }

  public final Mapper mapper;
  public final Tags tags;

  /** The variables that Convene otherwise sets, and that ranks do not get. */
  public final List<String> withheld;

  /**
   * The further variables that ranks get. A value in angle brackets is a fact of the job, and an
   * empty one sets nothing. Any other is a default, which the user's own value overrides.
   */
  public final List<String> variables;

  /** Patterns of the variables of other launchers, which this one does not read. */
  public final List<String> unread;

  /** The projects whose {@code mca-params.conf} files the launcher reads. */
  public final List<String> parameterFiles;

  private final List<Trait> traits;

  DialectRules(
      Mapper mapper,
      Tags tags,
      List<Trait> traits,
      List<String> withheld,
      List<String> variables,
      List<String> unread,
      List<String> parameterFiles) {
    this.mapper = mapper;
    this.tags = tags;
    this.traits = traits;
    this.withheld = withheld;
    this.variables = variables;
    this.unread = unread;
    this.parameterFiles = parameterFiles;
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }
}
